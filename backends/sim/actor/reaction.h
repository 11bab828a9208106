/* SPDX-License-Identifier: Apache-2.0 */
/* What an actor in one state does about one input. A handler runs once for each such pair. */
#pragma once

#include "backends/sim/actor/intern.h"
#include "backends/sim/actor/turn.h"

/* An input is one of these, or an envelope. */
enum {
    HS_INPUT_START = 1,
    HS_INPUT_CRASH,
    HS_INPUT_TIMER,                                        /* plus its number */
    HS_INPUT_OFFER = HS_INPUT_TIMER + HS_ACTOR_TIMERS_MAX, /* plus its index */
};

typedef struct hs_reaction {
    hs_ref local;
    uint32_t sent_count, event_count;
    hs_ref items[]; /* the envelopes, then the events */
} hs_reaction;

extern hs_memo hs_reactions;
hs_ref hs_reaction_work_out(hs_ref local, hs_ref input);

hs_ref hs_local_intern(const hs_local *local);

/* NULL if the input makes no step. */
static inline const hs_reaction *hs_react(hs_ref local, hs_ref input) {
    hs_ref reaction = hs_memo_call(&hs_reactions, hs_reaction_work_out, local, input);
    return reaction ? hs_ref_bytes(reaction) : NULL;
}
