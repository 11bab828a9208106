/* SPDX-License-Identifier: Apache-2.0 */
/* Answers from the script, then from the wishes, then by chance. */
#include "backends/sim/scenario/decider.h"

#include "protocol/base/containers.h"

void hs_decider_reset(hs_decider *decider) {
    if (decider->wishes.count > 0)
        hs_table_clear(&decider->wishes);
    HS_CLEAR(decider->made);
    *decider = (hs_decider){.wishes = decider->wishes, .rng = decider->rng, .made = decider->made};
}

void hs_decider_wish(hs_decider *decider, uint64_t id, uint64_t option) {
    bool is_new;
    hs_table_put(&decider->wishes, hs_table_key(id), &is_new)->value = option;
}

static uint32_t answer(hs_decider *decider, const hs_decision *question) {
    if (arrlenu(decider->made) < decider->script_length) {
        const hs_decision *line = &decider->script[arrlenu(decider->made)];
        decider->strayed |= line->id != question->id || line->options != question->options;
        return HS_MIN(line->taken, question->options - 1);
    }
    const hs_table_entry *wish =
        decider->wishes.count > 0 ? hs_table_find(&decider->wishes, hs_table_key(question->id)) : NULL;
    if (wish && wish->key) {
        decider->wishes_met += wish->value < question->options;
        return (uint32_t)HS_MIN(wish->value, question->options - 1);
    }
    if (decider->boldness == 0)
        return 0;
    /* A check ends the execution, so even odds would seldom get past a few of them. */
    if (question->is_fork)
        return hs_rng_below(&decider->rng, 8) != 0;
    if (hs_rng_below(&decider->rng, HS_BOLDNESS_MAX) >= decider->boldness)
        return 0;
    return (uint32_t)hs_rng_below(&decider->rng, question->options);
}

uint32_t hs_decider_decide(hs_decider *decider, hs_decision question) {
    question.taken = answer(decider, &question);
    arrput(decider->made, question);
    return question.taken;
}

bool hs_path_advance(hs_decision **path, size_t floor) {
    while (arrlenu(*path) > floor) {
        if (++arrlast(*path).taken < arrlast(*path).options)
            return true;
        (void)arrpop(*path);
    }
    return false;
}

hs_choice hs_decision_pack(const hs_decision *decision) {
    return (hs_choice){
        .id = decision->id,
        .args = {decision->options, decision->is_fork, decision->taken},
        .class = HS_CHOICE_OPERATION,
    };
}

hs_decision hs_decision_unpack(const hs_choice *choice) {
    return (hs_decision){
        .id = choice->id,
        .options = (uint32_t)choice->args[0],
        .is_fork = choice->args[1] != 0,
        .taken = (uint32_t)choice->args[2],
    };
}
