/* SPDX-License-Identifier: Apache-2.0 */
/* Guest signals. The engine queues and delivers them itself; the host never sees one. */
#pragma once

#include "backends/process/native/kernel/signal_state.h"

/* Queues a signal for one thread, or for whichever thread of the process takes it first. */
void hs_signal_thread(hs_thread *thread, const siginfo_t *info);
void hs_signal_process(hs_process *process, const siginfo_t *info);

/* Finds other takers for those of its process's signals that the thread now blocks, or has exited on. */
void hs_signal_pass_on(const hs_thread *thread);

/* Sends thread a signal from its own process, as for SIGPIPE. */
void hs_signal_self(hs_thread *thread, int number);

/* Removes the first pending signal that is in set; false if there is none. */
bool hs_signal_take(hs_thread *thread, uint64_t set, siginfo_t *ret);

/* Removes the one that the thread must act on next; false if there is none. */
bool hs_signal_take_next(hs_thread *thread, siginfo_t *ret);

/* Drops a signal from all of a process's queues. */
void hs_signal_discard(hs_process *process, int number);

/* Drops what POSIX timers have queued for a thread and for its process. */
void hs_signal_discard_timers(hs_thread *thread);

/* The mask, less what cannot be blocked. */
void hs_signal_set_mask(hs_thread *thread, uint64_t mask);
