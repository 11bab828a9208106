/* SPDX-License-Identifier: Apache-2.0 */
/* What a signal means, and which ones a thread has to take. */
#pragma once

#include <signal.h>

#include "backends/process/native/kernel/world.h"

static inline uint64_t hs_signal_bit(int number) {
    return UINT64_C(1) << (number - 1);
}

static inline bool hs_signal_is_valid(int number) {
    return number >= 1 && number < NSIG;
}

static inline bool hs_signal_is_blocked(const hs_thread *thread, int number) {
    return thread->signal_mask & hs_signal_bit(number);
}

/* "SIGSEGV", in static storage. */
const char *hs_signal_name(int number);

/* Whether a process that ended so has died of a fault or an abort. */
bool hs_signal_is_crash(int wait_status);

/* Whether its default is to stop a process. */
bool hs_signal_stops(int number);

/* Whether the process would do nothing with this signal. */
bool hs_signal_is_ignored(const hs_process *process, int number);

/* The pending signals of its process that are not left to another thread. */
uint64_t hs_signal_share(const hs_thread *thread);

/* Whether a signal is pending that the thread does not block. */
bool hs_signal_is_due(const hs_thread *thread);

/* Whether the first due signal lets an interrupted call start again. */
bool hs_signal_restarts(const hs_thread *thread);
