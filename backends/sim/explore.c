/* SPDX-License-Identifier: Apache-2.0 */
/* Snapshot and branch.
 *
 * The first state with each signature is saved, and each signature remembers which of its actions are
 * untried. There are two kinds of walk:
 *
 * - A probe starts at a snapshot with untried actions, takes only untried ones, and ends where there are
 *   none. So no step is spent on getting back to somewhere.
 * - A wander starts anywhere and ignores what has been tried. It finds what the signature is too coarse
 *   to show, and keeps an endless supply of new signatures from drawing the search away for good.
 *
 * A round ends when it has long found nothing, or has filled the trail. The next starts afresh, and so
 * comes to stand for each signature by another state. */
#include "backends/sim/explore.h"

#include <inttypes.h>

#include "backends/sim/follow.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"

enum {
    WALK_STEPS_MIN = 16,
    WALK_DOUBLINGS_MAX = 11,
    WANDER_AFTER_STEPS = 256, /* a small model is probed to its end first */
    WANDER_SHARE = 4,         /* one step in this many, while there is anything to probe */
    BIAS_DRAWS = 4,
    FIRST_PATIENCE_STEPS = 256,
    PATIENCE_GROWTH = 2,
    AUDIT_FIRST = 64, /* signatures of a round; after these, one in AUDIT_EVERY */
    AUDIT_EVERY = 256,
    CLOCK_EVERY_STEPS = 128,
    TRAIL_WORDS_MAX = HS_CHOICES_MAX - 4 * HS_TRACE_STEP_WORDS, /* room for a start and an audit */
};

static uint64_t steps_taken(const hs_explorer *self) {
    return self->machine->trail->steps;
}

static void save(hs_explorer *self, uint64_t key) {
    hs_pool *pool = self->pool;
    uint32_t slot = pool->count;
    if (slot == pool->capacity)
        slot = (uint32_t)hs_rng_below(&self->rng, pool->capacity);
    hs_pool_save(pool, slot, key);
    arrput(self->frontier, slot);
    self->kept_top = self->machine->top;
}

/* An action is labelled as a replay labels it: as the trace's last step, and before it is performed. */
static void audit(hs_machine *machine, uint64_t draw) {
    hs_machine_audit(machine);
    if (machine->enabled.count == 0 || !machine->model.action_label)
        return;
    char text[HS_TRACE_LABEL_BYTES];
    hs_action action = machine->enabled.items[draw % machine->enabled.count];
    uint64_t position = machine->trail->length;
    (void)hs_trace_add(machine->trail, machine->top, HS_TRACE_STEP, hs_machine_id(machine, action));
    hs_machine_label_action(machine, action, text);
    machine->trail->length = position;
}

static void discover(hs_explorer *self, hs_table_entry *entry, uint64_t signature) {
    hs_machine *machine = self->machine;
    size_t count = machine->enabled.count;
    entry->value = count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
    self->found_at = steps_taken(self);
    hs_census_add(&self->census, hs_table_key(signature));
    self->hit_depth_limit |= machine->depth == HS_TRACE_STEPS_MAX;
    if (count > 0)
        save(self, entry->key);
    if (self->untried.count <= AUDIT_FIRST || self->untried.count % AUDIT_EVERY == 0)
        audit(machine, entry->key);
}

static void watch(hs_explorer *self, uint64_t signature) {
    hs_machine *machine = self->machine;
    uint64_t hash = hs_machine_hash(machine);
    uint64_t offers = hs_id(machine->enabled.items, machine->enabled.count);
    uint64_t position = machine->trail->length;
    uint64_t id = position > 0 ? machine->trail->ids[position - HS_TRACE_STEP_WORDS] : 0;
    self->course = hs_fold(hs_fold(hs_fold(self->course, hash), offers), id);
    if (!self->events)
        return;
    char state[HS_TRACE_LABEL_BYTES];
    hs_machine_label_state(machine, state);
    HS_AUTO_FREE char *line = hs_format("action %" PRIx64 " gave state %016" PRIx64
                                        " (%.120s), signature %" PRIx64 ", %zu enabled (%016" PRIx64 ")",
                                        id, hash, state, signature, machine->enabled.count, offers);
    hs_push(self->events, hs_new_text(line));
}

/* Takes note of the state just reached. Returns its signature's entry, or NULL for a violation. */
static inline hs_table_entry *arrive(hs_explorer *self) {
    hs_machine *machine = self->machine;
    if (!hs_machine_judge(machine))
        return NULL;
    uint64_t signature = hs_machine_signature(machine);
    uint64_t key = hs_table_key(signature + hs_mix(machine->awaited));
    self->course = self->course * 31 + key;
    if (self->watched)
        watch(self, signature);
    bool is_new;
    hs_table_entry *entry = hs_table_put(&self->untried, key, &is_new);
    if (is_new)
        discover(self, entry, signature);
    return entry;
}

/* The first untried action from a random place on, or count if there is none. */
static inline size_t pick_untried(hs_explorer *self, hs_table_entry *entry, size_t count) {
    uint64_t untried = count >= 64 ? entry->value : entry->value & ((UINT64_C(1) << count) - 1);
    if (!untried)
        return count;
    size_t from = hs_rng_below(&self->rng, count);
    uint64_t onwards = untried & (UINT64_MAX << from % 64);
    size_t pick = from / 64 * 64 + (size_t)__builtin_ctzll(onwards ?: untried);
    return pick < count ? pick : pick % 64;
}

/* A bias ranks the actions at random for a whole walk, and the best of a few draws is taken. That reaches
 * the full queue or the starved node that a fair walk almost never does. */
static inline size_t pick_any(hs_explorer *self, uint64_t bias, size_t count) {
    const hs_action *items = self->machine->enabled.items;
    size_t pick = hs_rng_below(&self->rng, count);
    for (int draw = 1; bias && draw < BIAS_DRAWS; draw++) {
        size_t rival = hs_rng_below(&self->rng, count);
        pick = (items[rival] + 1) * bias < (items[pick] + 1) * bias ? rival : pick;
    }
    return pick;
}

/* Each doubling is half as likely, so every scale gets the same share of the steps. */
static uint64_t draw_length(hs_explorer *self) {
    return (uint64_t)WALK_STEPS_MIN << __builtin_ctzll(hs_rng_next(&self->rng) | 1 << WALK_DOUBLINGS_MAX);
}

/* Ending a slow model's trial just before the wall budget does lets its steps be counted. */
static void mind_the_clock(hs_explorer *self) {
    if (self->deadline_ms && hs_clock_monotonic_ms() >= self->deadline_ms)
        self->steps_max = 0;
}

static inline bool may_step(hs_explorer *self) {
    const hs_machine *machine = self->machine;
    if (steps_taken(self) % CLOCK_EVERY_STEPS == 0)
        mind_the_clock(self);
    return steps_taken(self) < self->steps_max && machine->depth < HS_TRACE_STEPS_MAX &&
           machine->top < TRAIL_WORDS_MAX;
}

static void probe(hs_explorer *self, hs_table_entry *entry) {
    hs_machine *machine = self->machine;
    for (uint64_t left = draw_length(self); entry && left > 0; left--) {
        size_t pick = pick_untried(self, entry, machine->enabled.count);
        if (pick == machine->enabled.count || !may_step(self))
            return;
        entry->value &= ~(UINT64_C(1) << pick % 64);
        if (hs_machine_step(machine, machine->enabled.items[pick]))
            entry = arrive(self);
    }
}

static void wander(hs_explorer *self, hs_table_entry *entry) {
    hs_machine *machine = self->machine;
    uint64_t bias = hs_rng_below(&self->rng, 2) ? hs_rng_next(&self->rng) : 0;
    for (uint64_t left = draw_length(self); entry && left > 0; left--) {
        if (machine->enabled.count == 0 || !may_step(self))
            return;
        if (hs_machine_step(machine, machine->enabled.items[pick_any(self, bias, machine->enabled.count)]))
            entry = arrive(self);
    }
}

static hs_table_entry *entry_of(hs_explorer *self, uint32_t slot) {
    return hs_table_find(&self->untried, hs_pool_at(self->pool, slot)->key);
}

static hs_table_entry *resume(hs_explorer *self, uint32_t slot) {
    hs_pool_restore(self->pool, slot);
    self->machine->top = self->kept_top;
    hs_machine_list(self->machine);
    return entry_of(self, slot);
}

static hs_table_entry *restart(hs_explorer *self) {
    hs_machine *machine = self->machine;
    hs_machine_stop(machine);
    machine->top = self->kept_top;
    hs_machine_start(machine, hs_rng_below(&self->rng, machine->model.initial_count));
    return arrive(self);
}

/* Half the probes go on from the latest discovery, for depth, and half from any, for breadth. */
static bool probe_frontier(hs_explorer *self) {
    uint64_t newest = hs_rng_below(&self->rng, 2);
    while (arrlenu(self->frontier) > 0) {
        size_t count = arrlenu(self->frontier);
        size_t at = newest ? count - 1 : hs_rng_below(&self->rng, count);
        uint32_t slot = self->frontier[at];
        uint64_t before = steps_taken(self);
        if (entry_of(self, slot)->value)
            probe(self, resume(self, slot));
        if (steps_taken(self) > before)
            return true;
        arrdelswap(self->frontier, at);
        if (before >= self->steps_max)
            return true;
    }
    return false;
}

static void walk(hs_explorer *self) {
    uint64_t before = steps_taken(self);
    bool wander_due = self->wandered * WANDER_SHARE + WANDER_AFTER_STEPS < before - self->began_at;
    if (!wander_due && probe_frontier(self))
        return;
    if (self->pool->count == 0 || hs_rng_below(&self->rng, 2))
        wander(self, restart(self));
    else
        wander(self, resume(self, (uint32_t)hs_rng_below(&self->rng, self->pool->count)));
    self->wandered += steps_taken(self) - before;
}

static void begin_round(hs_explorer *self) {
    hs_machine_stop(self->machine);
    hs_pool_clear(self->pool);
    hs_table_clear(&self->untried);
    HS_CLEAR(self->frontier);
    self->began_at = self->found_at = steps_taken(self);
    self->wandered = 0;
    self->kept_top = 0;
}

static bool round_is_over(const hs_explorer *self) {
    uint64_t barren = steps_taken(self) - self->found_at;
    return self->kept_top >= TRAIL_WORDS_MAX - HS_TRACE_STEP_WORDS ||
           (arrlenu(self->frontier) == 0 && barren > self->patience + self->found_at - self->began_at);
}

static bool may_go_on(const hs_explorer *self) {
    return !self->machine->violated && steps_taken(self) < self->steps_max;
}

static void follow_lead(hs_explorer *self, const hs_choice *choices, size_t count) {
    hs_machine *machine = self->machine;
    size_t next = hs_follow_start(machine, choices, count);
    for (bool sound = arrive(self); sound && next < count && may_step(self); next++) {
        const hs_action *action = hs_machine_find(machine, choices[next].id);
        if (action && hs_machine_step(machine, *action))
            sound = arrive(self);
    }
}

void hs_explore(hs_explorer *self, const hs_trial_request *request, uint64_t deadline_ms,
                json_object *events) {
    self->rng.state = hs_mix(request->seed);
    self->steps_max = request->steps_max ?: UINT64_MAX;
    self->deadline_ms = hs_clock_monotonic_ms() < deadline_ms ? deadline_ms : 0;
    self->patience = FIRST_PATIENCE_STEPS;
    self->watched = request->flags & HS_TRIAL_EXPLAIN;
    self->course = 0;
    self->hit_depth_limit = false;
    self->events = events;
    hs_census_clear(&self->census);

    begin_round(self);
    if (request->steering == HS_STEER_NEAR)
        follow_lead(self, request->choices, request->choice_count);
    else
        (void)restart(self);

    /* With one initial state and no action in it, there is no step to take. */
    while (may_go_on(self) && (self->pool->count > 0 || self->machine->model.initial_count > 1)) {
        walk(self);
        if (may_go_on(self) && round_is_over(self)) {
            self->patience = HS_MIN(self->patience * PATIENCE_GROWTH, HS_CHOICES_MAX);
            begin_round(self);
            (void)restart(self);
        }
    }
    hs_pool_clear(self->pool);
}
