/* SPDX-License-Identifier: Apache-2.0 */
/* Breadth first on exact states, which settles the matter if it ends within its share of the steps. If it
 * does not, breadth first on signatures, which reaches deeper; and then random edits of the best path. */
#include "backends/sim/shorten.h"

#include "backends/search/table.h"
#include "backends/sim/follow.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    STEPS_DEFAULT = 200000,
    STAGES = 3,
    EDIT_REACH = 8, /* half of all edits touch two steps that are at most this far apart */
};

typedef struct shortener {
    hs_machine *machine;
    hs_pool *pool;
    const char *identity;
    hs_trial_result best; /* for its choices */
    hs_table seen;
    uint64_t (*key)(hs_machine *machine);
    uint32_t head; /* the pool is the queue, and wraps around */
    uint32_t tail;
    bool overflowed;
} shortener;

static size_t best_length(const shortener *self) {
    return arrlenu(self->best.choices);
}

/* Keeps the machine's path if it ends in the failure sought and is no longer than the best. */
static bool consider(shortener *self) {
    hs_machine *machine = self->machine;
    if (!machine->violated || machine->depth > best_length(self))
        return false;
    char identity[HS_IDENTITY_BYTES_MAX];
    hs_machine_identity(machine, identity);
    if (!hs_text_is(identity, self->identity))
        return false;
    (void)hs_trace_read((const uint64_t *)machine->trail->ids, machine->trail->length, false, &self->best);
    return true;
}

/* Queues the state just reached, if it is new and may lead to a shorter path. True if it is the goal. */
static bool arrive(shortener *self) {
    hs_machine *machine = self->machine;
    bool is_new = false;
    if (!hs_machine_judge(machine))
        return machine->depth < best_length(self) && consider(self);
    if (machine->depth + 1 < best_length(self))
        (void)hs_table_put(&self->seen, hs_table_key(self->key(machine) + hs_mix(machine->awaited)), &is_new);
    if (is_new && self->tail - self->head == self->pool->capacity)
        self->overflowed = true;
    else if (is_new)
        hs_pool_save(self->pool, self->tail++ % self->pool->capacity, 0);
    return false;
}

static bool expand(shortener *self, uint32_t slot) {
    hs_machine *machine = self->machine;
    hs_pool_restore(self->pool, slot);
    hs_machine_list(machine);
    HS_AUTO_ARRAY hs_action *actions = NULL;
    HS_APPEND(actions, machine->enabled.items, machine->enabled.count);
    HS_FOREACH(action, actions) {
        hs_pool_restore(self->pool, slot);
        if (hs_machine_step(machine, *action) && arrive(self))
            return true;
    }
    return false;
}

/* True if no path is shorter than the best one now, as far as key tells states apart. */
static bool search_breadth_first(shortener *self, uint64_t (*key)(hs_machine *), uint64_t steps_max) {
    hs_machine *machine = self->machine;
    self->key = key;
    self->head = self->tail = 0;
    self->overflowed = false;
    hs_machine_stop(machine);
    machine->top = 0;

    bool found = false;
    for (size_t index = 0; !found && index < machine->model.initial_count; index++) {
        hs_machine_start(machine, index);
        found = arrive(self);
    }
    for (; !found && self->head < self->tail && machine->trail->steps < steps_max &&
           machine->top < HS_CHOICES_MAX - HS_ACTIONS_MAX * HS_TRACE_STEP_WORDS;
         self->head++)
        found = expand(self, self->head % self->pool->capacity);
    hs_pool_clear(self->pool);
    hs_table_done(&self->seen);
    return (found || self->head == self->tail) && !self->overflowed;
}

/* Drops one step, and then drops, swaps or replaces another: for a push that needs its pop gone too. */
static void edit(shortener *self, hs_rng *rng, hs_choice **path) {
    size_t length = best_length(self);
    size_t first = hs_rng_below(rng, length);
    size_t reach = hs_rng_below(rng, 2) ? HS_MIN(EDIT_REACH, length - 1) : length - 1;
    size_t second = (first + 1 + hs_rng_below(rng, reach)) % length;
    size_t third = hs_rng_below(rng, length);
    HS_CLEAR(*path);
    HS_APPEND(*path, self->best.choices, length);
    hs_choice *steps = *path;

    switch (hs_rng_below(rng, 3)) {
    case 0:
        arrdel(steps, HS_MAX(first, second));
        arrdel(steps, HS_MIN(first, second));
        return;
    case 1:
        steps[second] = self->best.choices[third];
        steps[third] = self->best.choices[second];
        break;
    default:
        hs_follow_quickly(self->machine, steps, second);
        if (!self->machine->violated && self->machine->enabled.count > 0) {
            const hs_actions *enabled = &self->machine->enabled;
            steps[second].id =
                hs_machine_id(self->machine, enabled->items[hs_rng_below(rng, enabled->count)]);
        }
    }
    arrdel(steps, first);
}

static void search_edits(shortener *self, uint64_t seed, uint64_t steps_max) {
    hs_rng rng = {seed};
    HS_AUTO_ARRAY hs_choice *path = NULL;
    for (uint64_t spent = 0; spent < steps_max && best_length(self) > 1; spent += best_length(self)) {
        edit(self, &rng, &path);
        hs_follow_quickly(self->machine, path, arrlenu(path));
        (void)consider(self);
    }
}

hs_choice *hs_shorten(hs_machine *machine, hs_pool *pool, const hs_trial_request *request) {
    shortener self = {.machine = machine, .pool = pool, .identity = request->identity};
    HS_APPEND(self.best.choices, request->choices, request->choice_count);
    uint64_t share = (request->steps_max ?: STEPS_DEFAULT) / STAGES;
    if (!search_breadth_first(&self, hs_machine_hash, share)) {
        if (machine->model.signature)
            (void)search_breadth_first(&self, hs_machine_signature, 2 * share);
        search_edits(&self, request->seed, share);
    }
    return self.best.choices;
}
