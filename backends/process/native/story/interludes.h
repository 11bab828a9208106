/* SPDX-License-Identifier: Apache-2.0 */
/* The calls on files, pipes and sockets that come between a story's steps. They stand in for source lines
 * where there are none. For a trial that is explained. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* The thread's call has returned. */
void hs_interludes_add(const hs_thread *thread, long result);

/* Gives each step its "calls", and the first its "earlier_calls" too. */
void hs_interludes_report(json_object *steps);
