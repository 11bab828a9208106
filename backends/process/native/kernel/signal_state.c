/* SPDX-License-Identifier: Apache-2.0 */
/* Answers questions about signals, and changes nothing. */
#include "backends/process/native/kernel/signal_state.h"

#include <stdio.h>
#include <sys/wait.h>

const char *hs_signal_name(int number) {
    static char name[sizeof "signal -2147483648"];
    if (sigabbrev_np(number))
        snprintf(name, sizeof name, "SIG%s", sigabbrev_np(number));
    else
        snprintf(name, sizeof name, "signal %d", number);
    return name;
}

bool hs_signal_is_crash(int wait_status) {
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGILL || number == SIGFPE;
}

bool hs_signal_stops(int number) {
    return number == SIGSTOP || number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

bool hs_signal_is_ignored(const hs_process *process, int number) {
    uint64_t handler = process->actions[number - 1].handler;
    bool is_idle = number == SIGCHLD || number == SIGURG || number == SIGWINCH || number == SIGCONT;
    return handler == (uint64_t)SIG_IGN || (handler == (uint64_t)SIG_DFL && is_idle);
}

uint64_t hs_signal_share(const hs_thread *thread) {
    return thread->process->signals.numbers & ~thread->others_signals;
}

static int first_due_among(const hs_thread *thread, uint64_t pending) {
    for (uint64_t due = pending & ~thread->signal_mask; due; due &= due - 1)
        if (!hs_signal_is_ignored(thread->process, __builtin_ctzll(due) + 1))
            return __builtin_ctzll(due) + 1;
    return 0;
}

/* 0 if there is none. A thread's own signals come before those of its process. */
static int first_due(const hs_thread *thread) {
    return first_due_among(thread, thread->signals.numbers)
               ?: first_due_among(thread, hs_signal_share(thread));
}

bool hs_signal_is_due(const hs_thread *thread) {
    return first_due(thread) != 0;
}

bool hs_signal_restarts(const hs_thread *thread) {
    int number = first_due(thread);
    return number == 0 || (thread->process->actions[number - 1].flags & SA_RESTART);
}
