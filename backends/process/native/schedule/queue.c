/* SPDX-License-Identifier: Apache-2.0 */
/* The run queue, time slices, and the allowance for waking early. */
#include "backends/process/native/schedule/queue.h"

#include "backends/process/native/kernel/clock.h"

/* A schedule that is wholly regular can fall into step with a loop, so that a thread only ever runs while
 * another holds the lock that it wants. No real machine keeps that up. So once a thread has had this many
 * slices, their lengths vary; and after this many wake-ups, some of them end the waker's slice. */
enum {
    REGULAR_TURNS = 64,
    SLICE_JITTER_TICKS = 4096,
    PROMPT_WAKE_ODDS = 16,
};

uint64_t hs_runner_slice_ticks(const hs_runner *runner) {
    return HS_SLICE_TICKS -
           (runner->slices < REGULAR_TURNS ? 0 : hs_mix(runner->slices) % SLICE_JITTER_TICKS);
}

void hs_schedule_boot(void) {
    hs_the_world->schedule = HS_WORLD_NEW(hs_schedule);
    TAILQ_INIT(&hs_the_world->schedule->queue);
    hs_the_world->schedule->early_ns_left = HS_EARLY_NS_MAX;
    hs_the_world->schedule->slice_ticks_left = HS_SLICE_TICKS;
}

void hs_schedule_restart_slice(void) {
    hs_the_world->schedule->slice_ticks_left = HS_SLICE_TICKS;
}

uint64_t hs_schedule_slices(void) {
    return hs_the_world->schedule->slices;
}

void hs_runner_enqueue(hs_runner *runner) {
    runner->queued = true;
    TAILQ_INSERT_TAIL(&hs_the_world->schedule->queue, runner, link);
    hs_the_world->schedule->queue_length++;
}

void hs_runner_dequeue(hs_runner *runner) {
    if (!runner->queued)
        return;
    runner->queued = false;
    TAILQ_REMOVE(&hs_the_world->schedule->queue, runner, link);
    hs_the_world->schedule->queue_length--;
}

static void count_timeout(hs_runner *runner) {
    const hs_timer *timeout = &runner->thread->timeout;
    bool has_expired = runner->waits_since_ns > 0 && timeout->deadline_ns != HS_NEVER &&
                       timeout->due_ns <= hs_the_world->now_ns;
    runner->long_timeouts += has_expired && timeout->due_ns > runner->waits_since_ns + HS_EARLY_NS_MAX;
    runner->waits_since_ns = 0;
}

void hs_schedule_ready(hs_thread *thread) {
    hs_runner *runner = thread->runner;
    count_timeout(runner);
    hs_runner_enqueue(runner);
    hs_the_world->schedule->call_woke_someone = true;
    if (++runner->wakes > REGULAR_TURNS && hs_mix(runner->wakes) % PROMPT_WAKE_ODDS == 0)
        hs_schedule_yield();
}

uint64_t hs_schedule_ticks_left(void) {
    return hs_the_world->schedule->slice_ticks_left;
}

uint64_t hs_schedule_spend(uint64_t ticks) {
    hs_the_world->schedule->slice_ticks_left -= HS_MIN(ticks, hs_the_world->schedule->slice_ticks_left);
    uint64_t cores = hs_the_world->schedule->queue_length + 1;
    if (!hs_the_options.cluster || cores == 1)
        return ticks * HS_TICK_NS;
    uint64_t work_ns = ticks * HS_TICK_NS + hs_the_world->schedule->spare_ns;
    hs_the_world->schedule->spare_ns = work_ns % cores;
    return work_ns / cores;
}

uint64_t hs_schedule_busy_ns(void) {
    return hs_elapsed_ns() - hs_the_world->schedule->idle_ns;
}

void hs_schedule_yield(void) {
    hs_the_world->schedule->slice_ticks_left = 0;
}

bool hs_runner_can_wake_early(const hs_runner *runner) {
    const hs_timer *timeout = &runner->thread->timeout;
    return timeout->running &&
           timeout->due_ns - hs_the_world->now_ns <= hs_the_world->schedule->early_ns_left;
}

uint64_t hs_schedule_near_timer_ns(void) {
    const hs_timer *soonest = TAILQ_FIRST(&hs_the_world->timers);
    uint64_t left_ns = soonest ? soonest->due_ns - hs_the_world->now_ns : 0;
    return left_ns <= hs_the_world->schedule->early_ns_left ? left_ns : 0;
}
