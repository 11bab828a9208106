/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps the executions that covered something new, and varies them one decision at a time. A quarter of the
 * executions are wholly random, for the bugs that coverage does not lead to. */
#include "backends/sim/scenario/guide.h"

#include <xxhash.h>

#include "backends/sim/scenario/coverage.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"

enum {
    CORPUS_MAX = 1024,
    CLOCK_EXECUTIONS = 16,
};

typedef struct guide {
    hs_stage *stage;
    hs_decision **corpus; /* arrays, the newest last */
    hs_decision *script;
    uint64_t course;
} guide;

static void guide_done(guide *self) {
    HS_FOREACH(path, self->corpus)
        arrfree(*path);
    arrfree(self->corpus);
    arrfree(self->script);
}

static uint64_t below(guide *self, uint64_t bound) {
    return hs_rng_below(&self->stage->decider.rng, bound);
}

static void vary(guide *self, const hs_decision *parent) {
    hs_decider *decider = &self->stage->decider;
    size_t turn = below(self, arrlenu(parent));
    HS_CLEAR(self->script);
    HS_APPEND(self->script, parent, turn);
    hs_decision changed = parent[turn];
    changed.taken = (uint32_t)((changed.taken + 1 + below(self, changed.options - 1)) % changed.options);
    arrput(self->script, changed);
    decider->script = self->script;
    decider->script_length = turn + 1;
    if (below(self, 4) == 0)
        return;
    for (size_t i = turn + 1; i < arrlenu(parent); i++)
        hs_decider_wish(decider, parent[i].id, parent[i].taken);
}

static void plan_execution(guide *self) {
    static const uint32_t boldness[] = {HS_BOLDNESS_MAX / 16, HS_BOLDNESS_MAX / 4, HS_BOLDNESS_MAX,
                                        HS_BOLDNESS_MAX};
    hs_decider_reset(&self->stage->decider);
    self->stage->decider.boldness = boldness[below(self, HS_COUNT(boldness))];
    size_t count = arrlenu(self->corpus);
    if (count > 0 && below(self, 4) != 0)
        vary(self, self->corpus[below(self, 2) ? count - 1 : below(self, count)]);
}

static void keep(guide *self) {
    if (arrlenu(self->corpus) == CORPUS_MAX) {
        size_t victim = below(self, CORPUS_MAX);
        arrfree(self->corpus[victim]);
        arrdel(self->corpus, victim);
    }
    arrput(self->corpus, HS_TAKE(self->stage->decider.made));
}

/* Doctor compares two runs by what their steps say, since items may hold padding. */
static void note_steps(guide *self, json_object *events) {
    const hs_trail *trail = self->stage->trail;
    HS_AUTO_RESULT hs_trial_result told = {0};
    (void)hs_log_read((const uint64_t *)trail->ids, trail->length, true, &told);
    HS_VALUE_FOREACH(step, hs_get(told.detail, "steps")) {
        const char *label = hs_get_text(step, "label", "");
        self->course = hs_fold(self->course, XXH3_64bits(label, strlen(label)));
        if (events)
            hs_push(events, hs_new_text(label));
    }
}

uint64_t hs_guide(hs_stage *stage, const hs_trial_request *request, uint64_t deadline_ms, json_object *events,
                  hs_scene_counts *counts) {
    HS_CLEANUP(guide_done) guide self = {.stage = stage};
    hs_decider *decider = &stage->decider;
    decider->rng.state = hs_mix(request->seed);
    hs_coverage_reset();
    do {
        plan_execution(&self);
        for (size_t i = 0; counts->executions == 0 && i < request->choice_count; i++)
            hs_decider_wish(decider, request->choices[i].id, request->choices[i].args[HS_CHOICE_AMOUNT]);
        hs_ending ending = hs_play(stage, counts);
        bool is_new = hs_coverage_collect(counts);
        HS_FOREACH(decision, decider->made)
            self.course = hs_fold(self.course, decision->id + decision->taken);
        if (stage->explains)
            note_steps(&self, events);
        if (ending == HS_ENDING_FAILURE || arrlenu(decider->made) == 0)
            break;
        if (is_new && ending != HS_ENDING_LIMIT)
            keep(&self);
    } while (stage->trail->steps < request->steps_max &&
             !(deadline_ms && counts->executions % CLOCK_EXECUTIONS == 0 &&
               hs_clock_monotonic_ms() >= deadline_ms));
    return self.course;
}
