/* SPDX-License-Identifier: Apache-2.0 */
/* All that happened in a trial, for doctor to compare. Nothing is kept without HS_TRIAL_EVENTS. */
#pragma once

#include "backends/process/native/kernel/world.h"

void hs_transcript_switch(const hs_thread *from, const hs_thread *to);
void hs_transcript_call(const hs_thread *thread, long result);

/* The guest has opened a file of the host, or with no time, has missed one. */
void hs_transcript_host_file(const char *path, uint64_t size, const struct timespec *modified);
