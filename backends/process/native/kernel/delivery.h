/* SPDX-License-Identifier: Apache-2.0 */
/* Has the running thread act on a signal. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* For its due signals: enters handlers, or ends its process. */
void hs_signal_deliver(hs_thread *thread);

/* An instruction faulted: the signal cannot be blocked or ignored. */
void hs_signal_fault(hs_thread *thread, int number, int code, uint64_t address);
