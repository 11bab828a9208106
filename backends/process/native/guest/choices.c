/* SPDX-License-Identifier: Apache-2.0 */
/* A draw is a hash of a seed and the request's name, so it does not depend on the order of requests. Each
 * seed also gives every id a manner of its own, since a bug often needs one fault alone, or none of another.
 */
#include "backends/process/native/guest/choices.h"

#include <inttypes.h>
#include <xxhash.h>

#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/schedule/choose.h"
#include "backends/process/native/story/story.h"
#include "protocol/base/alloc.h"

enum {
    FEW_ANSWERS_MAX = 16,
    FAULT_ODDS_LOG_MAX = 6,
    SPARSE_ODDS = 8,
    REDRAWN_SHARE = 4,
    FIRST_SLOT_COUNT = 16,
};

typedef struct slot {
    uint64_t name; /* a hash of id and key */
    uint64_t requests;
} slot;

typedef struct hs_chooser {
    bool draws;
    hs_choice_plan plan;
    uint32_t seed;
    uint32_t asked;
    slot *slots; /* open addressing, since stb_ds cannot allocate in the world */
    size_t slot_count;
    size_t slots_used;
} hs_chooser;

static hs_chooser *chooser(void) {
    if (!hs_the_world->chooser)
        hs_the_world->chooser = HS_WORLD_NEW(hs_chooser);
    return hs_the_world->chooser;
}

static slot *find_slot(const hs_chooser *self, uint64_t name) {
    size_t index = name % self->slot_count;
    while (self->slots[index].requests > 0 && self->slots[index].name != name)
        index = (index + 1) % self->slot_count;
    return &self->slots[index];
}

static void grow_slots(hs_chooser *self) {
    slot *old = self->slots;
    size_t old_count = self->slot_count;
    self->slot_count = HS_MAX(2 * old_count, FIRST_SLOT_COUNT);
    self->slots = hs_arena_alloc(HS_WORLD, self->slot_count * sizeof(slot));
    for (size_t i = 0; i < old_count; i++)
        if (old[i].requests > 0)
            *find_slot(self, old[i].name) = old[i];
    hs_arena_free(old);
}

static uint64_t count_request(hs_chooser *self, uint64_t name) {
    if (2 * self->slots_used >= self->slot_count)
        grow_slots(self);
    slot *found = find_slot(self, name);
    found->name = name;
    self->slots_used += found->requests == 0;
    return ++found->requests;
}

static uint32_t plan_length(const hs_choice_plan *plan) {
    uint32_t length = 0;
    for (size_t i = 0; i < HS_STRETCHES_MAX; i++)
        length = HS_MAX(length, plan->stretches[i].end);
    return length;
}

/* Does nothing if the plan is full, or already goes that far. */
static void extend_plan(hs_choice_plan *plan, uint32_t seed, uint32_t end) {
    struct hs_stretch *next = plan->stretches, *limit = next + HS_STRETCHES_MAX;
    while (next < limit && next->end > 0)
        next++;
    if (next < limit && end > plan_length(plan))
        *next = (struct hs_stretch){seed, end};
}

static void copy_plan(hs_choice_plan *to, const hs_choice_plan *from, uint32_t end) {
    for (size_t i = 0; i < HS_STRETCHES_MAX; i++)
        extend_plan(to, from->stretches[i].seed, HS_MIN(from->stretches[i].end, end));
}

/* Draws a few requests anew, or all from some point on. */
static hs_choice_plan vary_plan(const hs_choice_plan *old, uint32_t seed, hs_rng *rng) {
    uint32_t length = plan_length(old), first = (uint32_t)hs_rng_below(rng, length);
    hs_choice_plan plan = {0};
    copy_plan(&plan, old, first);
    if (hs_rng_below(rng, 2) == 0) {
        extend_plan(&plan, seed, first + 1 + (uint32_t)hs_rng_below(rng, 1 + length / REDRAWN_SHARE));
        copy_plan(&plan, old, length);
    }
    return plan;
}

void hs_choices_begin(const hs_choice_plan *plan, uint64_t seed) {
    hs_chooser *self = chooser();
    hs_rng rng = {hs_fold(seed, HS_STRETCHES_MAX)};
    self->draws = true;
    self->seed = (uint32_t)hs_rng_next(&rng);
    /* What was kept may lead to a dead end. */
    self->plan = plan->must_vary || hs_rng_below(&rng, 4) == 0 ? vary_plan(plan, self->seed, &rng) : *plan;
}

bool hs_choices_are_drawn(void) {
    return hs_the_world->chooser && chooser()->draws;
}

uint32_t hs_choices_asked(void) {
    return hs_the_world->chooser ? chooser()->asked : 0;
}

hs_choice_plan hs_choices_used(uint32_t count) {
    const hs_chooser *self = chooser();
    hs_choice_plan plan = {.must_vary = count == self->asked && !hs_the_world->concurrent};
    copy_plan(&plan, &self->plan, count);
    extend_plan(&plan, self->seed, count);
    return plan;
}

static uint32_t seed_of_next(hs_chooser *self) {
    uint32_t ordinal = self->asked++;
    for (size_t i = 0; i < HS_STRETCHES_MAX && self->plan.stretches[i].end > 0; i++)
        if (ordinal < self->plan.stretches[i].end)
            return self->plan.stretches[i].seed;
    return self->seed;
}

static uint64_t draw_fault(const hs_event *request, hs_rng *manner, hs_rng *rng) {
    if (hs_rng_below(manner, 2) == 0)
        return 0;
    if (request->permille != HS_EVENT_PERMILLE_UNSET)
        return hs_rng_below(rng, 1000) < request->permille;
    return hs_rng_below(rng, UINT64_C(2) << hs_rng_below(manner, FAULT_ODDS_LOG_MAX)) == 0;
}

/* Of many answers, the smallest and the largest matter most. */
static uint64_t draw_number(uint64_t n, hs_rng *manner, hs_rng *rng) {
    if (hs_rng_below(manner, SPARSE_ODDS) == 0 && hs_rng_below(rng, SPARSE_ODDS) > 0)
        return 0;
    if (n <= FEW_ANSWERS_MAX || hs_rng_below(rng, 4) > 0)
        return hs_rng_below(rng, n);
    uint64_t reach = n >> hs_rng_below(rng, 64 - (uint64_t)__builtin_clzll(n));
    uint64_t from_edge = hs_rng_below(rng, reach);
    return hs_rng_below(rng, 3) == 0 ? n - 1 - from_edge : from_edge;
}

static uint64_t draw(hs_chooser *self, const hs_event *request, const hs_guest_choice *choice) {
    hs_rng manner = {hs_fold(seed_of_next(self), choice->id)};
    hs_rng rng = {hs_fold(hs_fold(manner.state, choice->key), choice->visit)};
    return choice->is_fault ? draw_fault(request, &manner, &rng) : draw_number(choice->count, &manner, &rng);
}

static void tell(hs_thread *thread, const hs_event *request, uint64_t visit, uint64_t answer) {
    HS_AUTO_FREE char *what = request->kind == HS_EVENT_BUGGIFY
                                  ? hs_format("gets the fault \"%s\"", request->id)
                                  : hs_format("chooses %" PRIu64 " of %" PRIu64 " for \"%s\"", answer,
                                              request->number, request->id);
    HS_AUTO_FREE char *deed = visit > 1 ? hs_format("%s (request %" PRIu64 ")", what, visit) : HS_TAKE(what);
    HS_AUTO_FREE char *sequel = hs_format("%s%s", *request->message ? ": " : "", request->message);
    hs_story_answer(thread, deed, sequel);
}

uint64_t hs_choices_answer(hs_thread *thread, const hs_event *request) {
    hs_chooser *self = chooser();
    hs_guest_choice choice = {
        .is_fault = request->kind == HS_EVENT_BUGGIFY,
        .id = XXH3_64bits_withSeed(request->id, strlen(request->id), request->kind == HS_EVENT_BUGGIFY),
        .key = hs_the_options.cluster ? hs_fold(hs_here()->id, request->key) : request->key,
        .count = request->number,
    };
    choice.visit = count_request(self, hs_fold(choice.id, choice.key));
    uint64_t answer = hs_choose_for_guest(&choice, self->draws ? draw(self, request, &choice) : 0);
    hs_world_trace(answer);
    if (answer > 0 && (hs_the_options.flags & HS_TRIAL_EXPLAIN))
        tell(thread, request, choice.visit, answer);
    return answer;
}
