/* SPDX-License-Identifier: Apache-2.0 */
/* Guest signals. The engine queues and delivers them itself; the host never sees one. */
#pragma once

#include <signal.h>

#include "backends/process/native/kernel/world.h"

static inline uint64_t hs_signal_bit(int number) {
    return UINT64_C(1) << (number - 1);
}

/* Queues a signal for one thread, or for whichever thread of the process takes it first. */
void hs_signal_thread(hs_thread *thread, const siginfo_t *info);
void hs_signal_process(hs_process *process, const siginfo_t *info);

/* Finds other takers for those of its process's signals that the thread now blocks, or has exited on. */
void hs_signal_pass_on(const hs_thread *thread);

/* Sends thread a signal from its own process, as for SIGPIPE. */
void hs_signal_self(hs_thread *thread, int number);

/* An instruction faulted: the signal cannot be blocked or ignored. */
void hs_signal_fault(hs_thread *thread, int number, int code, uint64_t address);

/* For ppoll and its kin: applies the guest's mask at address, if that is not 0, until the call is over
 * and any handler has been entered. Call it on every attempt. 0, -EINVAL or -EFAULT. */
int hs_signal_mask_call(hs_call *call, uint64_t address, uint64_t size);

/* Whether a signal is pending that the thread does not block. */
bool hs_signal_is_due(const hs_thread *thread);

/* Removes the first pending signal that is in set; false if there is none. */
bool hs_signal_take(hs_thread *thread, uint64_t set, siginfo_t *ret);

/* Acts on the running thread's due signals: enters handlers, or ends its process. */
void hs_signal_deliver(hs_thread *thread);

/* Whether the first due signal lets an interrupted call start again. */
bool hs_signal_restarts(const hs_thread *thread);

/* "SIGSEGV", in static storage. */
const char *hs_signal_name(int number);

/* Whether a process that ended so has died of a fault or an abort. */
bool hs_signal_is_crash(int wait_status);

static inline bool hs_signal_is_valid(int number) {
    return number >= 1 && number < NSIG;
}

/* Whether the process would do nothing with this signal. */
bool hs_signal_is_ignored(const hs_process *process, int number);

/* Drops a signal from all of a process's queues. */
void hs_signal_discard(hs_process *process, int number);

/* Drops what POSIX timers have queued for a thread and for its process. */
void hs_signal_discard_timers(hs_thread *thread);

/* The mask, less what cannot be blocked. */
void hs_signal_set_mask(hs_thread *thread, uint64_t mask);

/* In signal_frame.c: saves the thread's state on its stack and enters a handler; -EFAULT if it cannot. */
int hs_signal_enter(hs_thread *thread, const siginfo_t *info, const hs_signal_action *action);
