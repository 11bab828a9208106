/* SPDX-License-Identifier: Apache-2.0 */
/* Switches threads, as the default policy, the script or the strategy has it. */
#include "backends/process/native/schedule/schedule.h"

#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/timer.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/memory/guest.h"
#include "backends/process/native/schedule/queue.h"
#include "backends/process/native/schedule/races.h"
#include "backends/process/native/schedule/script.h"
#include "backends/process/native/schedule/strategy.h"
#include "backends/process/native/story/story.h"
#include "backends/process/native/story/transcript.h"
#include "protocol/base/containers.h"

/* A thread's id is its parent's times this, plus its place among the children. */
#define ANCESTRY_FACTOR UINT64_C(0x100000001b3)

/* Waits at a site are counted apart from calls there, since one call may wait many times. */
#define WAIT_SITE_SALT UINT64_C(0x4000000000000000)

void hs_schedule_begin(void) {
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link) {
        thread->runner->counters = hs_counters_take(thread->runner->counter_set);
        thread->runner->slices = thread->runner->wakes = thread->runner->long_timeouts = 0;
    }
    hs_the_world->schedule->hash = 0;
    hs_the_world->schedule->runners_at_start = hs_the_world->schedule->runner_count;
    hs_the_world->schedule->has_short_waits = false;
}

void hs_schedule_add(hs_thread *thread, hs_thread *creator) {
    hs_runner *runner = thread->runner = HS_WORLD_NEW(hs_runner);
    __auto_type free_sets = &hs_the_world->schedule->free_counter_sets;
    runner->thread = thread;
    runner->number = hs_the_world->schedule->runner_count++;
    runner->counter_set =
        free_sets->count ? free_sets->items[--free_sets->count] : hs_the_world->schedule->counter_set_count++;
    runner->counters = hs_counters_take(runner->counter_set);
    if (!creator)
        return;
    runner->id = creator->runner->id * ANCESTRY_FACTOR + ++creator->runner->children;
    hs_strategy_greet(runner);
    hs_races_inherit(runner, creator->runner);
    hs_schedule_ready(thread);
}

void hs_schedule_introduce(hs_thread *thread, uint64_t id) {
    thread->runner->id = id;
    hs_strategy_greet(thread->runner);
    hs_races_inherit(thread->runner, NULL);
    if (hs_the_world->current)
        hs_runner_enqueue(thread->runner);
    else
        hs_the_world->current = thread;
}

void hs_schedule_remove(hs_thread *thread) {
    hs_runner_dequeue(thread->runner);
}

void hs_schedule_free(hs_thread *thread) {
    *HS_VECTOR_PUSH(HS_WORLD, &hs_the_world->schedule->free_counter_sets) = thread->runner->counter_set;
    hs_arena_free(thread->runner->clock);
    hs_arena_free(thread->runner);
}

hs_counter *hs_schedule_counters(const hs_thread *thread) {
    return thread->runner->counters;
}

static hs_runner *find_runner(uint64_t id) {
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        if (thread->runner->id == id)
            return thread->runner;
    return NULL;
}

static bool is_possible(hs_move move, const hs_position *at, const hs_access *access) {
    if (move.action == HS_ACTION_STALL)
        return at->place == HS_PLACE_BEFORE && move.stall_ns > 0 &&
               move.stall_ns <= hs_the_world->schedule->early_ns_left;
    if (!move.target)
        return false;
    if (move.action == HS_ACTION_TIMER)
        return hs_runner_can_wake_early(move.target);
    if (move.action == HS_ACTION_SPLIT)
        return move.target->queued && access && access->splittable;
    return move.action == HS_ACTION_RUN && move.target->thread->state == HS_THREAD_RUNNABLE;
}

/* Leaves the move in hs_the_world->schedule->decided. True if it departs from running usual. */
static bool decide(hs_runner *self, hs_position at, const hs_access *access, hs_runner *usual,
                   bool ask_strategy) {
    uint64_t operand;
    hs_move move = {hs_the_world->racing ? hs_script_find(&at, &operand) : HS_ACTION_DEFAULT};
    bool scripted = move.action != HS_ACTION_DEFAULT;
    if (move.action == HS_ACTION_STALL)
        move.stall_ns = operand;
    else if (scripted)
        move.target = find_runner(operand);
    else if (ask_strategy && hs_strategy_is_active())
        move = hs_strategy_move(self, &at, access);

    bool departs = is_possible(move, &at, access) && !(move.action == HS_ACTION_RUN && move.target == usual);
    hs_the_world->schedule->decided = departs ? move : (hs_move){HS_ACTION_RUN, usual};
    hs_the_world->schedule->decided_at = at;
    if (!departs)
        return false;
    hs_script_record(hs_script_encode(&at, move.action, move.target ? move.target->id : move.stall_ns));
    hs_the_world->schedule->scripted_count += scripted;
    hs_story_choice(self->thread, at.place, move, usual);
    return true;
}

/* Such as a connect's, which tries again and again and at last wakes its thread with ETIMEDOUT. */
static bool some_timer_will_end(void) {
    const hs_timer *timer;
    TAILQ_FOREACH(timer, &hs_the_world->timers, link)
        if (!timer->repeats)
            return true;
    return false;
}

/* Outside a cluster only an interval timer starts itself again for ever, and if it wakes nobody once it never
 * will. So no thread wakes later than this, unless another kind of timer has started meanwhile. */
static uint64_t last_hope_ns(void) {
    const hs_timer *last = TAILQ_LAST(&hs_the_world->timers, hs_timers);
    return last && !hs_the_options.cluster ? last->due_ns : HS_NEVER;
}

/* Skips time until some thread can run. Each jump costs ticks, so that a cluster's timer that repeats for
 * ever still runs into the limits. */
static bool await_runnable(void) {
    uint64_t hope_ns = last_hope_ns();
    while (TAILQ_EMPTY(&hs_the_world->schedule->queue) && !hs_the_world->ending) {
        const hs_timer *soonest = TAILQ_FIRST(&hs_the_world->timers);
        if (soonest && soonest->due_ns > hope_ns && some_timer_will_end())
            hope_ns = last_hope_ns();
        if (soonest && soonest->due_ns <= hope_ns) {
            hs_the_world->schedule->idle_ns +=
                soonest->due_ns - HS_MIN(soonest->due_ns, hs_the_world->now_ns);
            hs_clock_advance(soonest->due_ns);
            hs_count_ticks(HS_CALL_TICKS);
        } else {
            hs_end_trial(HS_ENDING_DEADLOCK, 0);
        }
    }
    return !hs_the_world->ending;
}

static uint64_t name_move(void) {
    const hs_position *at = &hs_the_world->schedule->decided_at;
    const hs_move *move = &hs_the_world->schedule->decided;
    return hs_fold(
        hs_fold(hs_fold(at->thread_id, at->site_id), at->visit << 8 | at->place << 4 | move->action),
        move->target->id);
}

static void carry_out(hs_runner *self) {
    hs_move move = hs_the_world->schedule->decided;
    const hs_timer *timeout = &move.target->thread->timeout;
    if (move.action == HS_ACTION_TIMER && timeout->running) {
        hs_the_world->schedule->early_ns_left -= timeout->due_ns - hs_the_world->now_ns;
        hs_clock_advance(timeout->due_ns);
    }
    hs_the_world->schedule->slice_ticks_left = hs_runner_slice_ticks(move.target);
    hs_runner_dequeue(move.target);
    if (move.target == self)
        return;
    if (self->thread->state == HS_THREAD_RUNNABLE && !self->queued)
        hs_runner_enqueue(self);
    hs_the_world->current = move.target->thread;
    hs_the_world->machine = move.target->thread->process->machine;

    uint64_t step = name_move();
    hs_the_world->schedule->hash = hs_fold(hs_the_world->schedule->hash, step);
    hs_world_trace(step);
    hs_transcript_switch(self->thread, move.target->thread);
}

/* On another core, the update's load could come before the other threads run and its store after. So
 * the value is read now, and put back just before the whole instruction runs. */
static void begin_split(hs_runner *self, const hs_access *access) {
    self->split.address = hs_cpu_address(&self->thread->registers, access);
    if (access->size <= sizeof self->split.loaded &&
        hs_guest_read(self->split.address, self->split.loaded, access->size) == 0)
        self->split.size = access->size;
}

bool hs_schedule_is_mid_update(const hs_thread *thread) {
    return thread->runner->split.size > 0;
}

void hs_schedule_resume(hs_thread *thread) {
    hs_runner *self = thread->runner;
    (void)hs_guest_write(self->split.address, self->split.loaded, self->split.size);
    self->split.size = 0;
    hs_site *site = HS_TAKE(self->unobserved.site);
    if (site && thread->next == HS_NEXT_PAST_POINT)
        hs_races_observe(self, site, &self->unobserved.access, self->unobserved.visit);
}

/* An access that is preempted takes its place in the order only when the thread resumes. */
static void observe(hs_runner *self, hs_site *site, const hs_access *access, uint64_t visit, bool preempted) {
    if (!preempted || !access) {
        hs_races_observe(self, site, access, visit);
        return;
    }
    self->unobserved.site = site;
    self->unobserved.access = *access;
    self->unobserved.visit = visit;
}

bool hs_schedule_point(hs_thread *thread, hs_site *site, const hs_access *access) {
    hs_runner *self = thread->runner;
    hs_counter *counter = &self->counters[site->slot];
    hs_position at = {self->id, HS_PLACE_BEFORE, site->id, hs_counter_stopped(self->counters, site)};
    if (!hs_the_world->racing) {
        hs_counter_stop_at(counter, at.visit, HS_NEVER);
        return false;
    }

    bool is_sync = !access || access->atomic;
    if (at.visit == 1)
        counter->wanted_visit = hs_strategy_next_visit(site, is_sync, 1);
    bool wanted = counter->wanted_visit == at.visit;
    if (wanted)
        counter->wanted_visit = hs_strategy_next_visit(site, is_sync, at.visit + 1);
    bool preempted = decide(self, at, access, self, wanted);
    if (preempted && access && hs_the_world->schedule->decided.action == HS_ACTION_SPLIT)
        begin_split(self, access);

    if (hs_races_next_visit(site, access, at.visit) == at.visit)
        observe(self, site, access, at.visit, preempted);

    uint64_t visit = at.visit++, observed = hs_races_next_visit(site, access, at.visit);
    uint64_t scripted = hs_script_next_visit(&at);
    hs_counter_stop_at(counter, visit, HS_MIN(HS_MIN(counter->wanted_visit, scripted), observed));
    return preempted;
}

bool hs_schedule_call(hs_thread *thread) {
    hs_runner *self = thread->runner;
    hs_the_world->schedule->call_woke_someone = false;
    uint64_t pc = thread->registers.rip;
    self->call_site = hs_site_get(hs_site_id(hs_space_find(hs_own_space, pc), pc));
    if (!hs_the_world->racing)
        return false;
    hs_counter *counter = &self->counters[self->call_site->slot];
    bool preempted = hs_counter_stops(counter) && hs_schedule_point(thread, self->call_site, NULL);
    self->call_visit = hs_counter_visits(counter);
    return preempted;
}

void hs_schedule_preempt(hs_thread *thread) {
    hs_move *move = &hs_the_world->schedule->decided;
    if (move->action == HS_ACTION_STALL) {
        hs_the_world->schedule->early_ns_left -= move->stall_ns;
        thread->waits_for = "to be given a core";
        hs_wait_begin(thread, hs_deadline_after(move->stall_ns));
        if (!await_runnable())
            return;
        move->target = TAILQ_FIRST(&hs_the_world->schedule->queue);
        if (move->target == thread->runner) /* no switch tells this schedule from another */
            hs_the_world->schedule->hash = hs_fold(hs_the_world->schedule->hash, name_move());
    }
    carry_out(thread->runner);
}

void hs_schedule_park(hs_thread *thread) {
    thread->is_parked = true;
    thread->waits_for = "for its machine to be resumed";
    hs_wait_begin(thread, HS_NEVER);
    if (!await_runnable())
        return;
    hs_the_world->schedule->decided = (hs_move){HS_ACTION_RUN, TAILQ_FIRST(&hs_the_world->schedule->queue)};
    carry_out(thread->runner);
}

void hs_schedule_after_call(hs_thread *thread) {
    hs_runner *self = thread->runner;
    if (hs_the_world->racing && decide(self, hs_runner_in_call(self, HS_PLACE_AFTER), NULL, self,
                                       hs_the_world->schedule->call_woke_someone))
        carry_out(self);
}

static hs_position where_it_stopped(hs_runner *self) {
    if (self->thread->state == HS_THREAD_EXITED)
        return (hs_position){self->id, HS_PLACE_EXIT};
    if (self->thread->state == HS_THREAD_RUNNABLE) {
        hs_the_world->schedule->slices++;
        return (hs_position){self->id, HS_PLACE_SLICE, 0, ++self->slices};
    }
    self->waits_since_ns = hs_the_world->now_ns;
    if (!hs_the_world->racing)
        return (hs_position){self->id, HS_PLACE_WAIT};
    const hs_site *waits = hs_site_get(self->call_site->id ^ WAIT_SITE_SALT);
    uint64_t visit = hs_counter_stopped(self->counters, waits);
    hs_counter_stop_at(&self->counters[waits->slot], visit, visit + 1);
    return (hs_position){self->id, HS_PLACE_WAIT, self->call_site->id, visit};
}

void hs_schedule_next(hs_thread *thread) {
    hs_runner *self = thread->runner;
    bool can_go_on = thread->state == HS_THREAD_RUNNABLE;
    if (can_go_on || hs_the_world->racing) /* before the start, a sleep is no sign of a race */
        hs_the_world->schedule->has_short_waits |= hs_schedule_near_timer_ns() > 0;
    if (can_go_on && hs_the_world->schedule->slice_ticks_left > 0)
        return;
    hs_position at = where_it_stopped(self);
    if (!can_go_on && !await_runnable())
        return;
    hs_runner *usual = TAILQ_FIRST(&hs_the_world->schedule->queue) ?: self;
    decide(self, at, NULL, usual, true);
    carry_out(self);
}

void hs_schedule_report(size_t scripted_count, hs_trial_result *result) {
    result->schedule_hash = hs_the_world->schedule->hash;
    result->choices_missed = scripted_count - HS_MIN(scripted_count, hs_the_world->schedule->scripted_count);
    if (result->verdict == HS_VERDICT_VIOLATION || (hs_the_options.flags & HS_TRIAL_EXPLAIN))
        HS_APPEND(result->choices, hs_the_world->schedule->choices.items,
                  hs_the_world->schedule->choices.count);
}
