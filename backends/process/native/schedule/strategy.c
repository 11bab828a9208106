/* SPDX-License-Identifier: Apache-2.0 */
/* Two families, each with one of four orders for picking the next thread.
 *
 * Traps are PCT's change points, drawn by site and not by step, so that a hot loop gets no more of them
 * than a line that runs once. A trapped thread is held until all the others wait or are held too, or
 * until its patience with their spinning runs out. A trap may catch every thread that comes, which
 * lines up a bug that needs many of them in one window. In a program with short timeouts or long
 * slices, it may stall the thread for a set time instead, which is one choice however much goes on.
 *
 * A trap may also be set for one thread, at its nth atomic or system call wherever that is. Under an
 * interpreter, where a few sites serve every line of the program, that is the better way to count. The count
 * may begin at one of the thread's long timeouts, since only there can that race with another.
 *
 * A walk switches at random visits, at a rate that each seed draws. It finds what needs many switches,
 * and reaches the sites that nothing is known about yet. A burst is a short walk that begins late. */
#include "backends/process/native/schedule/strategy.h"

#include <sys/syscall.h>

#include "backends/process/native/schedule/lore.h"
#include "backends/process/native/schedule/queue.h"
#include "backends/process/native/schedule/script.h"

typedef struct hs_strategy {
    hs_recipe recipe;
    hs_rng rng;
    uint32_t arrivals[HS_TRAPS_MAX];
    bool has_caught[HS_TRAPS_MAX];
    uint32_t quarry_visits;
    uint64_t walk_from_ticks;
    uint64_t early_timers_left;
    uint64_t hold_count;
} hs_strategy;

static hs_strategy *strategy(void) {
    return hs_the_world->schedule->strategy;
}

static const hs_recipe *recipe(void) {
    return &strategy()->recipe;
}

static uint64_t below(uint64_t n) {
    return hs_rng_below(&strategy()->rng, n);
}

static bool one_in(uint64_t n) {
    return below(n) == 0;
}

void hs_strategy_begin(const hs_recipe *drawn) {
    hs_the_world->schedule->strategy = HS_WORLD_NEW(hs_strategy);
    *strategy() = (hs_strategy){.recipe = *drawn, .rng.state = drawn->seed};
    strategy()->walk_from_ticks = hs_the_world->ticks + drawn->walk_delay_ticks;
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        hs_strategy_greet(thread->runner);
}

/* Of the first choice_count. Answers are left to the recipe's plan, which can vary them, and faults to the
 * seed. */
static size_t gather_opening(size_t choice_count, hs_choice opening[HS_OPENING_MAX]) {
    size_t count = 0;
    for (size_t i = 0; i < choice_count; i++) {
        const hs_choice *choice = &hs_the_world->schedule->choices.items[i];
        if (hs_script_decode(choice).action >= HS_ACTION_ANSWER)
            continue;
        if (count == HS_OPENING_MAX)
            return 0;
        opening[count++] = *choice;
    }
    return count;
}

/* The choices themselves lead there again whatever is learned meanwhile, which a walk would not. */
hs_recipe hs_strategy_used(size_t choice_count) {
    hs_recipe used = *recipe();
    hs_choice opening[HS_OPENING_MAX];
    choice_count = gather_opening(choice_count, opening);
    if (choice_count > 0) {
        used = (hs_recipe){.seed = used.seed,
                           .opening_count = choice_count,
                           .patience = used.patience,
                           .choices_max = used.choices_max,
                           .early_timers = used.early_timers};
        memcpy(used.opening, opening, choice_count * sizeof(hs_choice));
    }
    for (size_t i = 0; i < HS_TRAPS_MAX; i++)
        if (!strategy()->has_caught[i])
            used.traps[i] = (hs_trap){0};
    return used;
}

bool hs_strategy_is_active(void) {
    const hs_schedule *schedule = hs_the_world->schedule;
    return strategy() && schedule->choices.count - schedule->drawn_answers < recipe()->choices_max;
}

void hs_strategy_greet(hs_runner *runner) {
    if (strategy())
        runner->priority = hs_rng_next(&strategy()->rng);
}

static bool is_stalking(void) {
    return strategy()->quarry_visits < recipe()->quarry.visits &&
           hs_the_world->current->runner->id == recipe()->quarry.id;
}

/* An exit takes a while, in which a thread that was held meets what its handlers have torn down. */
static bool is_leaving_held_thread(void) {
    const hs_thread *self = hs_the_world->current;
    if (self->next != HS_NEXT_CALL || self->call.number != SYS_exit_group)
        return false;
    const hs_runner *each;
    TAILQ_FOREACH(each, &hs_the_world->schedule->queue, link)
        if (each->held_since && each->thread->process == self->process)
            return true;
    return false;
}

static bool walks(bool is_sync) {
    return recipe()->walk_gap > 0 &&
           (!recipe()->walk_new_only || (is_sync && hs_runner_is_new(hs_the_world->current->runner)));
}

uint64_t hs_strategy_next_visit(const hs_site *site, bool is_sync, uint64_t visit) {
    if (!hs_strategy_is_active())
        return HS_NEVER;
    if (is_sync && (is_stalking() || is_leaving_held_thread()))
        return visit;
    uint64_t next = HS_NEVER;
    for (const hs_trap *each = recipe()->traps; each < recipe()->traps + HS_TRAPS_MAX; each++)
        if (each->site_id == site->id && each->visit >= visit)
            next = HS_MIN(next, each->visit);
    if (!walks(is_sync))
        return next;

    /* Other sites are being counted only by chance, and must not draw from the generator. */
    const hs_known_site *facts = hs_lore_find(site->id);
    if (!facts && !is_sync)
        return next;
    uint64_t gap = recipe()->walk_gap * (facts && recipe()->walk_by_site ? facts->visits : 1);
    return visit + (visit == 1 ? below(gap) : below(2 * gap - 1));
}

static bool springs_trap(const hs_position *at, const hs_access *access) {
    bool sprung = (!access || access->atomic) && is_stalking() &&
                  hs_the_world->current->runner->long_timeouts >= recipe()->quarry.long_timeouts &&
                  ++strategy()->quarry_visits == recipe()->quarry.visits;
    for (size_t i = 0; i < HS_TRAPS_MAX; i++) {
        const hs_trap *trap = &recipe()->traps[i];
        if (trap->site_id == at->site_id && trap->visit == at->visit &&
            (++strategy()->arrivals[i] == trap->victim || trap->victim == 0))
            sprung = strategy()->has_caught[i] = true;
    }
    return sprung || is_leaving_held_thread();
}

/* The higher, the sooner it runs. */
static uint64_t rank(const hs_runner *runner, hs_pick_order order) {
    switch (order) {
    case HS_PICK_AT_RANDOM:
        return hs_rng_next(&strategy()->rng);
    case HS_PICK_BY_PRIORITY:
        return runner->priority;
    case HS_PICK_NEWEST:
        return runner->number;
    default:
        return 0;
    }
}

static hs_runner *best_free(hs_pick_order order) {
    hs_runner *best = NULL, *each;
    uint64_t best_rank = 0;
    TAILQ_FOREACH(each, &hs_the_world->schedule->queue, link) {
        if (each->held_since)
            continue;
        uint64_t its_rank = rank(each, order);
        if (!best || its_rank > best_rank) {
            best = each;
            best_rank = its_rank;
        }
    }
    return best;
}

static hs_runner *release_one(void) {
    hs_runner *first = NULL, *each;
    uint64_t seen = 0;
    TAILQ_FOREACH(each, &hs_the_world->schedule->queue, link) {
        bool is_newer = first && each->held_since > first->held_since;
        if (recipe()->release_order == HS_PICK_AT_RANDOM
                ? one_in(++seen)
                : !first || is_newer == (recipe()->release_order == HS_PICK_NEWEST))
            first = each;
    }
    if (first)
        first->held_since = 0;
    return first;
}

static hs_runner *soonest_sleeper(void) {
    hs_runner *soonest = NULL;
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        if (hs_runner_can_wake_early(thread->runner) &&
            (!soonest || thread->timeout.due_ns < soonest->thread->timeout.due_ns))
            soonest = thread->runner;
    return soonest;
}

static hs_move pick_other(hs_pick_order order) {
    hs_runner *next = best_free(order);
    hs_runner *sleeper = strategy()->early_timers_left > 0 && (!next || one_in(8)) ? soonest_sleeper() : NULL;
    if (!sleeper)
        return (hs_move){HS_ACTION_RUN, next ?: release_one()};
    strategy()->early_timers_left--;
    return (hs_move){HS_ACTION_TIMER, sleeper};
}

static hs_runner *favourite(void) {
    hs_runner *each = NULL;
    if (recipe()->favourite_id != 0)
        TAILQ_FOREACH(each, &hs_the_world->schedule->queue, link)
            if (each->id == recipe()->favourite_id)
                break;
    return each;
}

/* With no thread to run or to wake, the next timer is one that sends a signal or makes a descriptor ready. */
static hs_move await_timer(void) {
    uint64_t stall_ns = recipe()->early_timers > 0 ? hs_schedule_near_timer_ns() : 0;
    return (hs_move){stall_ns > 0 ? HS_ACTION_STALL : HS_ACTION_DEFAULT, .stall_ns = stall_ns};
}

static hs_move preempt(hs_runner *self, const hs_position *at, const hs_access *access) {
    bool trapped = springs_trap(at, access);
    if (!trapped && (!walks(!access || access->atomic) || hs_the_world->ticks < strategy()->walk_from_ticks))
        return (hs_move){HS_ACTION_DEFAULT};
    if (trapped && recipe()->stall_ns > 0 && recipe()->stall_ns <= hs_the_world->schedule->early_ns_left)
        return (hs_move){HS_ACTION_STALL, .stall_ns = recipe()->stall_ns};
    /* If all the others are held, this one is the last to be, and so the first to go on. */
    if (trapped && recipe()->release_order == HS_PICK_NEWEST && !best_free(HS_PICK_LONGEST_WAITING) &&
        !TAILQ_EMPTY(&hs_the_world->schedule->queue))
        return (hs_move){HS_ACTION_DEFAULT};
    strategy()->early_timers_left = recipe()->early_timers;
    hs_move move = {HS_ACTION_RUN, favourite()};
    if (!move.target)
        move = pick_other(recipe()->opening_count > 0 ? HS_PICK_AT_RANDOM : recipe()->order);
    if (!move.target)
        return await_timer();
    if (trapped) {
        self->held_since = ++strategy()->hold_count;
        self->patience = recipe()->patience * (hs_the_world->schedule->queue_length + 1);
    } else {
        hs_strategy_greet(self);
    }
    if (move.action == HS_ACTION_RUN && access && access->splittable && !one_in(4))
        move.action = HS_ACTION_SPLIT;
    return move;
}

static hs_move after_waking(const hs_runner *self) {
    hs_runner *next = recipe()->eager ? best_free(recipe()->order) : NULL;
    bool outranks = next && (recipe()->order == HS_PICK_LONGEST_WAITING
                                 ? one_in(2)
                                 : rank(next, recipe()->order) > rank(self, recipe()->order));
    return (hs_move){HS_ACTION_RUN, outranks ? next : NULL};
}

/* Whatever the order, slices go round, so that no thread starves. */
static hs_move after_slice(hs_runner *self) {
    hs_runner *each;
    TAILQ_FOREACH(each, &hs_the_world->schedule->queue, link)
        if (each->held_since && each->patience-- <= 1)
            each->held_since = 0;
    return (hs_move){HS_ACTION_RUN, best_free(HS_PICK_LONGEST_WAITING) ?: self};
}

hs_move hs_strategy_move(hs_runner *self, const hs_position *at, const hs_access *access) {
    self->held_since = 0;
    switch (at->place) {
    case HS_PLACE_BEFORE:
        return preempt(self, at, access);
    case HS_PLACE_AFTER:
        return after_waking(self);
    case HS_PLACE_SLICE:
        return after_slice(self);
    default:
        return pick_other(recipe()->order);
    }
}

size_t hs_strategy_read_size(size_t available) {
    uint64_t odds = recipe()->short_read_odds;
    return odds && one_in(odds) ? 1 + below(available - 1) : available;
}
