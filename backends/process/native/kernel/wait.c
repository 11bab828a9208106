/* SPDX-License-Identifier: Apache-2.0 */
/* Takes threads off the core, and puts them back. */
#include "backends/process/native/kernel/wait.h"

#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/signal_state.h"
#include "backends/process/native/kernel/timer.h"
#include "backends/process/native/schedule/queue.h"

/* A thread's place on one queue. */
typedef struct hs_thread_waiter {
    hs_waiter waiter;
    hs_thread *thread;
    struct hs_thread_waiter *next;
} thread_waiter;

/* A thread leaves only this queue now, and its others when it next runs, so that waking it cannot
 * disturb a walk over any of them. */
static void notify_thread(hs_waiter *waiter, unsigned events) {
    hs_waitq_remove(waiter);
    hs_wake(((thread_waiter *)waiter)->thread);
}

void hs_wait_on(hs_call *call, hs_waitq *queue) {
    thread_waiter *added = HS_WORLD_NEW(thread_waiter);
    *added = (thread_waiter){
        .waiter.notify = notify_thread, .thread = call->thread, .next = call->thread->waiters};
    call->thread->waiters = added;
    hs_waitq_add(queue, &added->waiter);
}

void hs_wait_leave(hs_thread *thread) {
    for (thread_waiter *each = HS_TAKE(thread->waiters), *next; each; each = next) {
        next = each->next;
        hs_waitq_remove(&each->waiter);
        hs_arena_free(each);
    }
    hs_timer_stop(&thread->timeout);
}

long hs_block(hs_call *call, const char *what) {
    if (call->deadline_ns <= hs_now_ns())
        return -ETIMEDOUT;
    if (hs_signal_is_due(call->thread))
        return HS_INTERRUPTED;
    call->thread->waits_for = what;
    return HS_BLOCKED;
}

static void time_out(hs_timer *timer) {
    hs_wake(HS_CONTAINER(timer, hs_thread, timeout));
}

void hs_wait_begin(hs_thread *thread, uint64_t deadline_ns) {
    thread->state = HS_THREAD_BLOCKED;
    thread->timeout.fire = time_out;
    thread->timeout.follows_realtime = thread->call.follows_realtime;
    hs_timer_start(&thread->timeout, deadline_ns);
}

bool hs_waits_in_call(const hs_thread *thread) {
    return thread->state == HS_THREAD_BLOCKED && thread->next == HS_NEXT_CALL && thread->call.attempt > 0;
}

void hs_wake(hs_thread *thread) {
    if (thread->state != HS_THREAD_BLOCKED)
        return;
    thread->state = HS_THREAD_RUNNABLE;
    hs_timer_stop(&thread->timeout);
    hs_schedule_ready(thread);
}

void hs_call_end(hs_call *call) {
    hs_wait_leave(call->thread);
    if (call->release)
        HS_TAKE(call->release)(call);
}
