/* SPDX-License-Identifier: Apache-2.0 */
/* All machines' timers are on one list, in order of true time. */
#include "backends/process/native/kernel/timer.h"

#include "backends/process/native/kernel/clock.h"
#include "protocol/base/containers.h"

/* From both ends at once, since most deadlines are very near or very far. */
static void insert(hs_timer *timer) {
    struct hs_timers *timers = &hs_the_world->timers;
    hs_timer *earlier = TAILQ_LAST(timers, hs_timers), *later = TAILQ_FIRST(timers);
    while (earlier && earlier->due_ns > timer->due_ns && later->due_ns <= timer->due_ns) {
        earlier = TAILQ_PREV(earlier, hs_timers, link);
        later = TAILQ_NEXT(later, link);
    }
    if (!earlier)
        TAILQ_INSERT_HEAD(timers, timer, link);
    else if (earlier->due_ns <= timer->due_ns)
        TAILQ_INSERT_AFTER(timers, earlier, timer, link);
    else
        TAILQ_INSERT_BEFORE(later, timer, link);
    timer->running = true;
}

static void start_on(hs_timer *timer, hs_machine *machine, uint64_t deadline_ns) {
    hs_timer_stop(timer);
    timer->machine = machine;
    timer->deadline_ns = deadline_ns;
    if (deadline_ns == HS_NEVER)
        return;
    timer->due_ns = machine ? hs_clock_true_time(&machine->clock, deadline_ns) : deadline_ns;
    insert(timer);
}

void hs_timer_start(hs_timer *timer, uint64_t deadline_ns) {
    start_on(timer, hs_here(), deadline_ns);
}

void hs_timer_start_after(hs_timer *timer, uint64_t duration_ns) {
    start_on(timer, NULL, hs_the_world->now_ns + duration_ns);
}

void hs_timer_stop(hs_timer *timer) {
    if (timer->running)
        TAILQ_REMOVE(&hs_the_world->timers, timer, link);
    timer->running = false;
}

static uint64_t after_jump(uint64_t deadline_ns, int64_t jump_ns) {
    if (deadline_ns == HS_NEVER)
        return deadline_ns;
    return jump_ns > 0 ? deadline_ns - HS_MIN(deadline_ns, (uint64_t)jump_ns)
                       : deadline_ns - (uint64_t)jump_ns;
}

/* The machine's clock has changed its rate, or its date by jump_ns. */
static void follow_clock(const hs_machine *machine, int64_t jump_ns) {
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        if (thread->process->machine == machine && thread->call.follows_realtime)
            thread->call.deadline_ns = after_jump(thread->call.deadline_ns, jump_ns);
    HS_AUTO_ARRAY hs_timer **own = NULL;
    hs_timer *timer;
    TAILQ_FOREACH(timer, &hs_the_world->timers, link)
        if (timer->machine == machine)
            arrput(own, timer);
    HS_FOREACH(each, own)
        start_on(*each, (*each)->machine,
                 after_jump((*each)->deadline_ns, (*each)->follows_realtime ? jump_ns : 0));
}

void hs_clock_skew(hs_machine *machine, int64_t more_ppm) {
    hs_machine_clock *clock = &machine->clock;
    clock->local_ns = hs_clock_read(clock, hs_the_world->now_ns);
    clock->true_ns = hs_the_world->now_ns;
    clock->gain_ppm += more_ppm;
    follow_clock(machine, 0);
}

void hs_clock_jump(hs_machine *machine, int64_t change_ns) {
    machine->clock.realtime_offset_ns += (uint64_t)change_ns;
    follow_clock(machine, change_ns);
    hs_waitq_wake(&machine->clock.jump_queue, 0);
}

void hs_clock_advance(uint64_t time_ns) {
    hs_world *world = hs_the_world;
    hs_machine *caller = world->machine;
    world->now_ns = HS_MAX(world->now_ns, time_ns);
    for (hs_timer *due; (due = TAILQ_FIRST(&world->timers)) && due->due_ns <= world->now_ns;) {
        hs_timer_stop(due);
        world->machine = due->machine ?: caller;
        due->fire(due);
    }
    world->machine = caller;
}
