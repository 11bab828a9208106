/* SPDX-License-Identifier: Apache-2.0 */
/* Queues signals, and chooses the thread that takes each. */
#include "backends/process/native/kernel/signal.h"

#include <poll.h>
#include <sys/syscall.h>

#include "backends/process/native/kernel/wait.h"

/* The C library keeps the first real-time signals for itself, and hides them from SIGRTMIN. */
enum {
    FIRST_QUEUED_SIGNAL = 32
};

void hs_signal_set_mask(hs_thread *thread, uint64_t mask) {
    thread->signal_mask = mask & ~(hs_signal_bit(SIGKILL) | hs_signal_bit(SIGSTOP));
    hs_signal_pass_on(thread);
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

/* As in Linux, a signal that ends a process without a core stops all its threads at once, like SIGKILL. */
static bool kills_at_once(const hs_thread *thread, int number) {
    return thread != hs_the_world->current && !hs_signal_stops(number) && !hs_signal_is_crash(number) &&
           thread->process->actions[number - 1].handler == (uint64_t)SIG_DFL;
}

/* False if the signal has had its whole effect by being sent to a thread that does not block it. */
static bool needs_delivery(hs_thread *thread, int number) {
    if (hs_signal_is_blocked(thread, number))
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
        if (!hs_signal_is_blocked(thread, info->si_signo))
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
        if (thread->process == process && !hs_signal_is_blocked(thread, number))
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

void hs_signal_pass_on(const hs_thread *thread) {
    uint64_t refused = thread->state == HS_THREAD_EXITED ? ~hs_signal_bit(SIGKILL) : thread->signal_mask;
    for (uint64_t left = hs_signal_share(thread) & refused; left; left &= left - 1) {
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

bool hs_signal_take_next(hs_thread *thread, siginfo_t *ret) {
    return hs_signal_take(thread, hs_signal_bit(SIGKILL), ret) ||
           dequeue(&thread->signals, ~thread->signal_mask, ret) ||
           dequeue(&thread->process->signals, hs_signal_share(thread) & ~thread->signal_mask, ret);
}

void hs_signal_discard(hs_process *process, int number) {
    siginfo_t dropped;
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        while (thread->process == process && hs_signal_take(thread, hs_signal_bit(number), &dropped))
            continue;
}
