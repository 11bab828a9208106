/* SPDX-License-Identifier: Apache-2.0 */
/* Two families, each with one of four orders for picking the next thread.
 *
 * Traps are PCT's change points, drawn by site and not by step, so that a hot loop gets no more of them
 * than a line that runs once. A trapped thread is held until all the others wait or are held too, or
 * until its patience with their spinning runs out. A trap may catch every thread that comes, which
 * lines up a bug that needs many of them in one window.
 *
 * A walk switches at random visits, at a rate that each seed draws. It finds what needs many switches,
 * and reaches the sites that nothing is known about yet. */
#include "backends/process/native/schedule/strategy.h"

#include "protocol/base/containers.h"

enum {
    TRAPS_MAX = 6,
    WALK_SWITCHES_MAX = 1024,
    UNKNOWN_VISITS = 4096,
    PATIENCE_SLICES_MAX = 1024
};

typedef enum pick_order {
    OLDEST_WAITING,
    AT_RANDOM,
    BY_PRIORITY,
    NEWEST_THREAD
} pick_order;

typedef struct trap {
    uint64_t site_id;
    uint64_t visit;
    uint64_t victim; /* which of the threads that get there, from 1; 0 for all */
    uint64_t arrivals;
} trap;

typedef struct hs_strategy {
    hs_rng rng;
    trap traps[TRAPS_MAX];
    size_t trap_count;
    uint64_t walk_gap; /* mean visits between switches; 0 for no walk */
    bool walk_by_site; /* the gap is multiplied by the site's own count of visits */
    pick_order order;
    bool eager; /* a thread that is started or woken may run at once */
    bool early_timers;
    bool release_at_random;
    uint64_t short_read_odds; /* one in this many; 0 for none */
    uint64_t patience;
    uint64_t hold_count;
} hs_strategy;

static struct {
    const hs_knowledge *all;
    size_t count;
    uint64_t *weight_ends; /* running sums */
    uint64_t visits;
} known;

static hs_strategy *strategy(void) {
    return hs_the_world->schedule->strategy;
}

static uint64_t below(uint64_t n) {
    return hs_rng_below(&strategy()->rng, n);
}

static bool one_in(uint64_t n) {
    return below(n) == 0;
}

/* A power of two from low up to high, each as likely as another. */
static uint64_t power_between(uint64_t low, uint64_t high) {
    int first = 63 - __builtin_clzll(low | 1), last = 63 - __builtin_clzll(HS_MAX(low, high) | 1);
    return UINT64_C(1) << ((uint64_t)first + below((uint64_t)last - (uint64_t)first + 1));
}

void hs_strategy_know(const void *knowledge, size_t size) {
    known.all = size >= sizeof *known.all ? knowledge : NULL;
    known.count = hs_knowledge_site_count(size);
    known.visits = 0;
    HS_CLEAR(known.weight_ends);
    uint64_t weights = 0;
    for (size_t i = 0; known.all && i < known.count; i++) {
        const hs_known_site *site = &known.all->sites[i];
        arrput(known.weight_ends, weights += site->weight);
        known.visits += (uint64_t)site->visits * site->threads;
    }
}

void hs_strategy_watch_known(void) {
    for (size_t i = 0; i < known.count; i++)
        hs_sites_watch(known.all->sites[i].id);
}

static const hs_known_site *find_known(uint64_t id) {
    size_t index = hs_knowledge_search(known.all, known.count, id);
    return index < known.count && known.all->sites[index].id == id ? &known.all->sites[index] : NULL;
}

static const hs_known_site *draw_site(void) {
    uint64_t ticket = below(arrlast(known.weight_ends));
    size_t low = 0, high = known.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (known.weight_ends[middle] <= ticket)
            low = middle + 1;
        else
            high = middle;
    }
    return &known.all->sites[low];
}

/* Bugs gather at the start and the end of a loop. */
static uint64_t draw_visit(uint64_t visits) {
    if (one_in(2))
        return 1 + below(visits);
    uint64_t from_edge = below(HS_MIN(visits, power_between(1, 4)));
    return one_in(3) ? visits - from_edge : 1 + from_edge;
}

static void set_traps(size_t count) {
    for (size_t i = 0; i < count; i++) {
        const hs_known_site *site = draw_site();
        trap *added = &strategy()->traps[strategy()->trap_count++];
        added->site_id = site->id;
        added->visit = draw_visit(site->visits);
        added->victim = one_in(3) ? 0 : one_in(2) ? 1 : 1 + below(site->threads);
    }
}

static void set_walk(void) {
    uint64_t visits = known.count ? known.visits : UNKNOWN_VISITS;
    strategy()->walk_by_site = known.count > 0 && one_in(2);
    if (strategy()->walk_by_site)
        strategy()->walk_gap = power_between(HS_MAX(2, known.count / WALK_SWITCHES_MAX), known.count);
    else
        strategy()->walk_gap = power_between(HS_MAX(2, visits / WALK_SWITCHES_MAX), visits / 2);
}

void hs_strategy_begin(uint64_t seed, bool light) {
    hs_strategy *drawn = hs_the_world->schedule->strategy = HS_WORLD_NEW(hs_strategy);
    drawn->rng.state = hs_mix(seed);
    hs_strategy_greet(hs_the_world->current->runner);
    /* A thread that spins on a held one burns real time, so patience is in proportion to the program. */
    uint64_t slices = known.all ? known.all->slices : 0;
    drawn->patience = power_between(1, HS_MIN(2 * slices, PATIENCE_SLICES_MAX));
    if (light) {
        set_traps(known.count > 0);
        return;
    }

    static const size_t trap_counts[] = {1, 1, 1, 2, 2, 2, 2, 3, 3, 4, TRAPS_MAX};
    if (known.count > 0 && !one_in(3))
        set_traps(trap_counts[below(HS_COUNT(trap_counts))]);
    else
        set_walk();
    static const pick_order orders[] = {OLDEST_WAITING, OLDEST_WAITING, AT_RANDOM,   AT_RANDOM,
                                        BY_PRIORITY,    BY_PRIORITY,    BY_PRIORITY, NEWEST_THREAD};
    drawn->order = orders[below(HS_COUNT(orders))];
    drawn->eager = one_in(2);
    drawn->early_timers = one_in(2);
    drawn->release_at_random = one_in(3);
    drawn->short_read_odds = one_in(2) ? power_between(2, 64) : 0;
}

void hs_strategy_greet(hs_runner *runner) {
    if (strategy())
        runner->priority = hs_rng_next(&strategy()->rng);
}

uint64_t hs_strategy_next_visit(const hs_site *site, bool is_sync, uint64_t visit) {
    if (!strategy())
        return HS_NEVER;
    uint64_t next = HS_NEVER;
    for (const trap *each = strategy()->traps; each < strategy()->traps + strategy()->trap_count; each++)
        if (each->site_id == site->id && each->visit >= visit)
            next = HS_MIN(next, each->visit);
    if (strategy()->walk_gap == 0)
        return next;

    /* Other sites are being counted only by chance, and must not draw from the generator. */
    const hs_known_site *facts = find_known(site->id);
    if (!facts && !is_sync)
        return next;
    uint64_t gap = strategy()->walk_gap * (facts && strategy()->walk_by_site ? facts->visits : 1);
    return visit + (visit == 1 ? below(gap) : below(2 * gap - 1));
}

static bool springs_trap(const hs_position *at) {
    bool sprung = false;
    for (trap *each = strategy()->traps; each < strategy()->traps + strategy()->trap_count; each++)
        if (each->site_id == at->site_id && each->visit == at->visit)
            sprung |= ++each->arrivals == each->victim || each->victim == 0;
    return sprung;
}

/* The higher, the sooner it runs. */
static uint64_t rank(const hs_runner *runner, pick_order order) {
    switch (order) {
    case AT_RANDOM:
        return hs_rng_next(&strategy()->rng);
    case BY_PRIORITY:
        return runner->priority;
    case NEWEST_THREAD:
        return runner->number;
    default:
        return 0;
    }
}

static hs_runner *best_free(pick_order order) {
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
    TAILQ_FOREACH(each, &hs_the_world->schedule->queue, link)
        if (strategy()->release_at_random ? one_in(++seen) : !first || each->held_since < first->held_since)
            first = each;
    if (first)
        first->held_since = 0;
    return first;
}

static hs_runner *soonest_sleeper(void) {
    hs_runner *soonest = NULL;
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        if (hs_runner_can_wake_early(thread->runner) &&
            (!soonest || thread->timeout.deadline_ns < soonest->thread->timeout.deadline_ns))
            soonest = thread->runner;
    return soonest;
}

static hs_move pick_other(void) {
    hs_runner *next = best_free(strategy()->order);
    hs_runner *sleeper = strategy()->early_timers && (!next || one_in(16)) ? soonest_sleeper() : NULL;
    if (sleeper)
        return (hs_move){HS_ACTION_TIMER, sleeper};
    return (hs_move){HS_ACTION_RUN, next ?: release_one()};
}

static hs_move preempt(hs_runner *self, const hs_position *at, const hs_access *access) {
    bool trapped = springs_trap(at);
    if (!trapped && strategy()->walk_gap == 0)
        return (hs_move){HS_ACTION_DEFAULT};
    hs_move move = pick_other();
    if (!move.target)
        return move;
    if (trapped) {
        self->held_since = ++strategy()->hold_count;
        self->patience = strategy()->patience * (hs_the_world->schedule->queue_length + 1);
    } else {
        hs_strategy_greet(self);
    }
    if (move.action == HS_ACTION_RUN && access && access->splittable && !one_in(4))
        move.action = HS_ACTION_SPLIT;
    return move;
}

static hs_move after_waking(const hs_runner *self) {
    hs_runner *next = strategy()->eager ? best_free(strategy()->order) : NULL;
    bool outranks = next && (strategy()->order == OLDEST_WAITING
                                 ? one_in(2)
                                 : rank(next, strategy()->order) > rank(self, strategy()->order));
    return (hs_move){HS_ACTION_RUN, outranks ? next : NULL};
}

/* Whatever the order, slices go round, so that no thread starves. */
static hs_move after_slice(hs_runner *self) {
    hs_runner *each;
    TAILQ_FOREACH(each, &hs_the_world->schedule->queue, link)
        if (each->held_since && each->patience-- <= 1)
            each->held_since = 0;
    return (hs_move){HS_ACTION_RUN, best_free(OLDEST_WAITING) ?: self};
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
        return pick_other();
    }
}

size_t hs_strategy_read_size(size_t available) {
    uint64_t odds = strategy()->short_read_odds;
    return odds && one_in(odds) ? 1 + below(available - 1) : available;
}
