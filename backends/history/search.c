/* SPDX-License-Identifier: Apache-2.0 */
/* Wing and Gong's depth-first search with Lowe's cache. A step is left out only where, if it leads to a
 * legal order, so does another that is taken:
 *
 * 1. A ready read that matches is placed at once, and nothing else is tried.
 * 2. Of ready calls that can stand in for each other, only the most urgent is tried.
 * 3. An optional call is placed only if it changes the state, and the next call depends on that change.
 * 4. A visit that an earlier one covers ends there (visits.h).
 * 5. The model looks ahead (is_free, is_doomed). */
#include "backends/history/search.h"

#include "backends/history/frontier.h"
#include "backends/history/visits.h"

#define CURSOR_END UINT32_MAX

typedef struct frame {
    hs_placing placing; /* the step that led here */
    uint32_t state;
    uint32_t used;   /* the set of optional calls */
    uint32_t cursor; /* the next to try, counting through ready and then stocked */
} frame;

typedef struct search {
    hs_machine *machine;
    const hs_part *part;
    const hs_rules *rules;
    hs_frontier frontier;
    hs_visits *visits;
    hs_arrays keys; /* with several keys, a state is an array of theirs */
    frame *frames, *top;
    uint32_t placeable;
} search;

static uint32_t state_of_key(const search *self, uint32_t state, uint32_t call) {
    return self->keys.nodes ? hs_arrays_get(&self->keys, state, self->part->calls[call].key) : state;
}

static uint32_t step(search *self, uint32_t state, uint32_t call) {
    uint32_t before = state_of_key(self, state, call);
    uint32_t after = self->rules->step(self->machine, before, call);
    if (!self->keys.nodes || after == HS_NONE)
        return after;
    return after == before ? state : hs_arrays_set(&self->keys, state, self->part->calls[call].key, after);
}

static uint32_t first_state(search *self) {
    if (self->part->key_count == 1)
        return self->rules->start ? self->rules->start(self->machine, 0) : 0;
    self->keys = hs_arrays_new(self->machine->heap, self->machine->meter, self->part->key_count);
    uint32_t state = 0;
    for (uint32_t key = 0; self->rules->start && key < self->part->key_count; key++)
        state = hs_arrays_set(&self->keys, state, key, self->rules->start(self->machine, key));
    return state;
}

static void push(search *self, uint32_t call, uint32_t state) {
    uint32_t used = self->top->used;
    if (call >= self->part->required)
        used = hs_visits_use(self->visits, used,
                             hs_frontier_next_member(&self->frontier, self->frontier.likeness[call]));
    *++self->top = (frame){hs_frontier_place(&self->frontier, call), state, used};
    self->placeable = HS_MAX(self->placeable, self->machine->first);
}

static bool take_free_call(search *self) {
    frame *here = self->top;
    for (uint32_t i = 0; i < self->frontier.ready.count; i++) {
        uint32_t call = self->frontier.ready.items[i];
        if (!self->part->calls[call].read_only &&
            !(self->rules->is_free &&
              self->rules->is_free(self->machine, state_of_key(self, here->state, call), call)))
            continue;
        uint32_t after = step(self, here->state, call);
        if (after != HS_NONE) {
            here->cursor = CURSOR_END;
            push(self, call, after);
            return true;
        }
    }
    return false;
}

static bool is_new_visit(search *self) {
    uint64_t *name = self->frontier.name;
    name[0] = name[0] >> 32 << 32 | self->top->state;
    return hs_visits_add(self->visits, name, self->top->used);
}

/* Without real time, the less urgent of two such calls may hold up more. */
static bool has_stand_in(const search *self, uint32_t at) {
    const hs_frontier *frontier = &self->frontier;
    for (uint32_t i = 0; i < at && !self->part->sequential; i++)
        if (frontier->likeness[frontier->ready.items[i]] == frontier->likeness[frontier->ready.items[at]])
            return true;
    return false;
}

/* Whether call could have gone first, with the optional call before it left out or put off. */
static bool wastes_optional_call(search *self, uint32_t call, uint32_t after) {
    uint32_t previous = self->top->placing.call;
    if (self->top == self->frames || previous < self->part->required)
        return false;
    uint32_t without = step(self, self->top[-1].state, call);
    if (without == after)
        return true;
    return without != HS_NONE && call < self->part->required && step(self, without, previous) == after;
}

static bool is_doomed(search *self, uint32_t call, uint32_t after) {
    if (!self->rules->is_doomed)
        return false;
    self->machine->placed[call] = true;
    bool doomed = self->rules->is_doomed(self->machine, state_of_key(self, self->top->state, call),
                                         state_of_key(self, after, call), call);
    self->machine->placed[call] = false;
    return doomed;
}

static bool try_call(search *self, uint32_t call) {
    uint32_t after = step(self, self->top->state, call);
    if (after == HS_NONE || (after == self->top->state && call >= self->part->required) ||
        wastes_optional_call(self, call, after) || is_doomed(self, call, after))
        return false;
    push(self, call, after);
    return true;
}

static bool take_next_call(search *self) {
    const hs_frontier *frontier = &self->frontier;
    frame *here = self->top;
    while (here->cursor < frontier->ready.count) {
        uint32_t at = here->cursor++, call = frontier->ready.items[at];
        if (!self->part->calls[call].read_only && !has_stand_in(self, at) && try_call(self, call))
            return true;
    }
    while (here->cursor < frontier->ready.count + frontier->stocked.count) {
        uint32_t likeness = frontier->stocked.items[here->cursor++ - frontier->ready.count];
        if (try_call(self, frontier->members[hs_frontier_next_member(frontier, likeness)]))
            return true;
    }
    return false;
}

/* Goes back to the last place with something left to try, and tries it. */
static bool take_another_way(search *self) {
    while (self->top > self->frames) {
        hs_frontier_unplace(&self->frontier, (self->top--)->placing);
        if (take_next_call(self))
            return true;
    }
    return false;
}

static hs_history_verdict run(search *self) {
    hs_meter *meter = self->machine->meter;
    while (self->machine->first < self->part->required && hs_meter_step(meter))
        if (!take_free_call(self) && !(is_new_visit(self) && take_next_call(self)) && !take_another_way(self))
            return meter->halt ? HS_HISTORY_UNKNOWN : HS_HISTORY_INVALID;
    return meter->halt ? HS_HISTORY_UNKNOWN : HS_HISTORY_VALID;
}

static hs_decision find_order(hs_machine *machine, uint32_t *order) {
    search self = {machine, machine->part, machine->part->rules};
    hs_frontier_init(&self.frontier, machine);
    self.visits =
        hs_visits_new(machine->heap, machine->meter, self.frontier.name_width, self.frontier.member_count);
    self.top = self.frames = HS_HEAP_NEW(machine->heap, frame, self.part->count + 1);
    self.top->state = first_state(&self);

    hs_decision decision = {run(&self)};
    decision.placeable = self.placeable;
    decision.suspect = HS_MAX(self.placeable, machine->horizon) + 1;
    if (order && decision.verdict == HS_HISTORY_VALID)
        for (const frame *at = self.frames + 1; at <= self.top; at++)
            order[decision.order_count++] = at->placing.call;
    return decision;
}

hs_decision hs_decide(const hs_part *part, hs_meter *meter, hs_heap *heap, uint32_t *order) {
    hs_heap_clear(heap);
    hs_machine machine = {part, heap, meter};
    part->rules->prepare(&machine);
    hs_decision decision = {HS_HISTORY_UNKNOWN};
    if (part->rules->decide && !part->sequential && !order)
        decision.verdict = part->rules->decide(&machine);
    if (decision.verdict == HS_HISTORY_UNKNOWN)
        decision = find_order(&machine, order);
    hs_meter_done(meter);
    return decision;
}
