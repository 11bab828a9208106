/* SPDX-License-Identifier: Apache-2.0 */
/* Queues signals and decides what each one does. */
#include "backends/process/native/kernel/signal.h"

#include <sys/wait.h>

#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/process.h"

/* The C library keeps the first real-time signals for itself, and hides them from SIGRTMIN. */
enum {
    FIRST_QUEUED_SIGNAL = 32
};

static bool is_among(int number, int a, int b, int c, int d) {
    return number == a || number == b || number == c || number == d;
}

bool hs_signal_is_ignored(const hs_process *process, int number) {
    uint64_t handler = process->actions[number - 1].handler;
    return handler == (uint64_t)SIG_IGN ||
           (handler == (uint64_t)SIG_DFL && is_among(number, SIGCHLD, SIGURG, SIGWINCH, SIGCONT));
}

void hs_signal_set_mask(hs_thread *thread, uint64_t mask) {
    thread->signal_mask = mask & ~(hs_signal_bit(SIGKILL) | hs_signal_bit(SIGSTOP));
    hs_signal_pass_on(thread);
}

static bool blocks(const hs_thread *thread, int number) {
    return thread->signal_mask & hs_signal_bit(number);
}

static void enqueue(hs_signal_queue *queue, const siginfo_t *info) {
    uint64_t bit = hs_signal_bit(info->si_signo);
    if (info->si_signo < FIRST_QUEUED_SIGNAL && (queue->numbers & bit))
        return;
    queue->numbers |= bit;
    *HS_VECTOR_PUSH(HS_WORLD, &queue->infos) = *info;
    hs_waitq_wake(&hs_the_world->signal_queue, POLLIN);
}

static void renumber(hs_signal_queue *queue) {
    queue->numbers = 0;
    HS_VECTOR_FOREACH(info, &queue->infos)
        queue->numbers |= hs_signal_bit(info->si_signo);
}

static bool dequeue(hs_signal_queue *queue, uint64_t set, siginfo_t *ret) {
    if (!(queue->numbers & set))
        return false;
    int number = __builtin_ctzll(queue->numbers & set) + 1;
    size_t index = 0;
    while (queue->infos.items[index].si_signo != number)
        index++;
    *ret = queue->infos.items[index];
    HS_VECTOR_REMOVE(&queue->infos, index, 1);
    renumber(queue);
    return true;
}

static void discard_timers(hs_signal_queue *queue) {
    for (size_t i = queue->infos.count; i-- > 0;)
        if (queue->infos.items[i].si_code == SI_TIMER)
            HS_VECTOR_REMOVE(&queue->infos, i, 1);
    renumber(queue);
}

void hs_signal_discard_timers(hs_thread *thread) {
    discard_timers(&thread->signals);
    discard_timers(&thread->process->signals);
}

static bool stops(int number) {
    return is_among(number, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU);
}

/* As in Linux, a signal that ends a process without a core stops all its threads at once, like SIGKILL. */
static bool kills_at_once(const hs_thread *thread, int number) {
    return thread != hs_the_world->current && !stops(number) && !hs_signal_is_crash(number) &&
           thread->process->actions[number - 1].handler == (uint64_t)SIG_DFL;
}

/* False if the signal has had its whole effect by being sent to a thread that does not block it. */
static bool needs_delivery(hs_thread *thread, int number) {
    if (blocks(thread, number))
        return true;
    if (hs_signal_is_ignored(thread->process, number))
        return false;
    if (number != SIGKILL && !kills_at_once(thread, number))
        return true;
    thread->process->killed_by = thread->process->killed_by ?: number;
    enqueue(&thread->process->signals, &(siginfo_t){.si_signo = SIGKILL});
    hs_wake(thread);
    return false;
}

void hs_signal_thread(hs_thread *thread, const siginfo_t *info) {
    if (info->si_signo == SIGKILL) {
        hs_signal_process(thread->process, info);
    } else if (needs_delivery(thread, info->si_signo)) {
        enqueue(&thread->signals, info);
        if (!blocks(thread, info->si_signo))
            hs_wake(thread);
    }
}

/* A thread that waits in sigtimedwait keeps its set in call.progress. */
static bool awaits(const hs_thread *thread, int number) {
    return hs_waits_in_call(thread) && thread->call.number == SYS_rt_sigtimedwait &&
           thread->call.progress & hs_signal_bit(number);
}

/* Like Linux, it prefers the main thread, and programs rely on that to interrupt its waits. NULL if every
 * thread blocks the signal. */
static hs_thread *choose_taker(const hs_process *process, int number) {
    hs_thread *thread, *waiter = NULL;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link) {
        if (thread->process == process && !blocks(thread, number))
            return waiter ?: thread;
        if (thread->process == process && !waiter && awaits(thread, number))
            waiter = thread;
    }
    return NULL;
}

/* With no taker, the signal goes to the first thread that unblocks it. */
static void assign(const hs_process *process, int number, hs_thread *taker) {
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link) {
        if (thread->process != process)
            continue;
        thread->others_signals &= ~hs_signal_bit(number);
        thread->others_signals |= taker && thread != taker ? hs_signal_bit(number) : 0;
    }
    if (taker)
        hs_wake(taker);
}

void hs_signal_process(hs_process *process, const siginfo_t *info) {
    hs_thread *taker = choose_taker(process, info->si_signo);
    if (taker && !needs_delivery(taker, info->si_signo))
        return;
    enqueue(&process->signals, info);
    assign(process, info->si_signo, taker);
}

/* The pending signals of its process that are not left to another thread. */
static uint64_t share_of(const hs_thread *thread) {
    return thread->process->signals.numbers & ~thread->others_signals;
}

void hs_signal_pass_on(const hs_thread *thread) {
    uint64_t refused = thread->state == HS_THREAD_EXITED ? ~hs_signal_bit(SIGKILL) : thread->signal_mask;
    for (uint64_t left = share_of(thread) & refused; left; left &= left - 1) {
        int number = __builtin_ctzll(left) + 1;
        assign(thread->process, number, choose_taker(thread->process, number));
    }
}

void hs_signal_self(hs_thread *thread, int number) {
    siginfo_t info = {.si_signo = number, .si_code = SI_USER};
    info.si_pid = thread->process->pid;
    info.si_uid = HS_GUEST_UID;
    hs_signal_thread(thread, &info);
}

bool hs_signal_take(hs_thread *thread, uint64_t set, siginfo_t *ret) {
    return dequeue(&thread->signals, set, ret) || dequeue(&thread->process->signals, set, ret);
}

void hs_signal_discard(hs_process *process, int number) {
    siginfo_t dropped;
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        while (thread->process == process && hs_signal_take(thread, hs_signal_bit(number), &dropped))
            continue;
}

static int first_due_among(const hs_thread *thread, uint64_t pending) {
    for (uint64_t due = pending & ~thread->signal_mask; due; due &= due - 1)
        if (!hs_signal_is_ignored(thread->process, __builtin_ctzll(due) + 1))
            return __builtin_ctzll(due) + 1;
    return 0;
}

/* 0 if there is none. A thread's own signals come before those of its process. */
static int first_due(const hs_thread *thread) {
    return first_due_among(thread, thread->signals.numbers) ?: first_due_among(thread, share_of(thread));
}

bool hs_signal_is_due(const hs_thread *thread) {
    return first_due(thread) != 0;
}

bool hs_signal_restarts(const hs_thread *thread) {
    int number = first_due(thread);
    return number == 0 || (thread->process->actions[number - 1].flags & SA_RESTART);
}

static bool can_take(const hs_thread *thread, int number) {
    return !blocks(thread, number) && !hs_signal_is_ignored(thread->process, number);
}

static void act(hs_thread *thread, const siginfo_t *info) {
    int number = info->si_signo;
    hs_signal_action *action = &thread->process->actions[number - 1];
    hs_world_trace((uint64_t)number);
    if (hs_signal_is_ignored(thread->process, number))
        return;
    if (action->handler == (uint64_t)SIG_DFL) {
        if (stops(number))
            hs_unsupported("stopping a process with %s", hs_signal_name(number));
        else
            hs_process_exit(thread->process, thread->process->killed_by ?: number);
        return;
    }

    if (hs_signal_enter(thread, info, action) < 0) {
        if (number == SIGSEGV || !can_take(thread, SIGSEGV))
            hs_process_exit(thread->process, SIGSEGV);
        else
            enqueue(&thread->signals, &(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL});
        return;
    }
    uint64_t itself = action->flags & SA_NODEFER ? 0 : hs_signal_bit(number);
    hs_signal_set_mask(thread, thread->signal_mask | action->mask | itself);
    if (action->flags & SA_RESETHAND)
        action->handler = (uint64_t)SIG_DFL;
}

void hs_signal_fault(hs_thread *thread, int number, int code, uint64_t address) {
    siginfo_t info = {.si_signo = number, .si_code = code};
    info.si_addr = (void *)address;
    thread->process->has_faulted =
        !can_take(thread, number) || thread->process->actions[number - 1].handler == (uint64_t)SIG_DFL;
    if (thread->process->has_faulted)
        hs_process_exit(thread->process, number);
    else
        act(thread, &info);
}

void hs_signal_deliver(hs_thread *thread) {
    siginfo_t info;
    while (thread->state != HS_THREAD_EXITED && !hs_the_world->ending &&
           (hs_signal_take(thread, hs_signal_bit(SIGKILL), &info) ||
            dequeue(&thread->signals, ~thread->signal_mask, &info) ||
            dequeue(&thread->process->signals, share_of(thread) & ~thread->signal_mask, &info)))
        act(thread, &info);
    if (thread->mask_is_temporary)
        hs_signal_set_mask(thread, thread->mask_before_call);
    thread->mask_is_temporary = false;
}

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
