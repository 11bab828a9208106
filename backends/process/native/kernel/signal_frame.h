/* SPDX-License-Identifier: Apache-2.0 */
/* Entering and leaving a signal's handler. Both give 0, or -EFAULT if the stack will not do. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* Saves the thread's state on its stack. */
int hs_signal_enter(hs_thread *thread, const siginfo_t *info, const hs_signal_action *action);

/* Takes that state up again. */
int hs_signal_leave(hs_thread *thread);
