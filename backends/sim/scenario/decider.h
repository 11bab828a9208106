/* SPDX-License-Identifier: Apache-2.0 */
/* Makes the decisions of one execution. Option 0 is always the plainest: the tick that has waited longest,
 * the whole batch, the newest snapshot. Only the others are choices, so a shrunk failure keeps just the
 * surprises that it needs. */
#pragma once

#include "backends/search/table.h"
#include "protocol/job/choice.h"

typedef struct hs_decision {
    uint64_t id; /* unique in the execution, and made of names and counts, so that it survives an edit */
    uint32_t options;
    uint32_t taken;
    bool is_fork; /* between checking that nothing more arrives, and going on */
} hs_decision;

typedef struct hs_decider {
    const hs_decision *script; /* the first decisions, in order */
    size_t script_length;
    hs_table wishes;   /* for those after it: the option for an id */
    hs_rng rng;        /* and for the rest, */
    uint32_t boldness; /* the chance in HS_BOLDNESS_MAX that the option is random, and not 0 */

    hs_decision *made; /* an array */
    size_t wishes_met;
    bool strayed; /* the execution did not ask what the script answers */
} hs_decider;

enum {
    HS_BOLDNESS_MAX = 256
};

/* Forgets the last execution, and goes back to option 0 everywhere. */
void hs_decider_reset(hs_decider *decider);
void hs_decider_wish(hs_decider *decider, uint64_t id, uint64_t option);
uint32_t hs_decider_decide(hs_decider *decider, hs_decision question);

/* Moves the array *path to the next one in depth-first order that keeps its first floor decisions. False if
 * there is none. */
bool hs_path_advance(hs_decision **path, size_t floor);

/* A path travels as choices. Unlike a bundle's, these include every decision and its number of options. */
hs_choice hs_decision_pack(const hs_decision *decision);
hs_decision hs_decision_unpack(const hs_choice *choice);
