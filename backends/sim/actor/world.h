/* SPDX-License-Identifier: Apache-2.0 */
/* An actor system's state and actions, as the search sees them. */
#pragma once

#include "backends/sim/actor/inbox.h"
#include "backends/sim/actor/reaction.h"

typedef struct hs_world {
    uint64_t hash; /* the sum of its parts' hashes, so that a step pays only for what it changes */
    hs_ref journal;
    hs_ref last_delivered; /* on a duplicating network; or 0 */
    struct {
        hs_ref local, inbox;
    } actors[];
} hs_world;

typedef enum hs_move_kind {
    HS_MOVE_DELIVER,
    HS_MOVE_DROP,
    HS_MOVE_TIMEOUT,
    HS_MOVE_CHOOSE,
    HS_MOVE_CRASH,
    HS_MOVE_RECOVER,
} hs_move_kind;

typedef struct hs_move {
    hs_move_kind kind;
    uint32_t actor;
    uint32_t index; /* in the inbox, of the timer, or of the offer */
} hs_move;

static inline hs_move hs_move_of(hs_action action) {
    return (hs_move){action & 0xff, action >> 8 & 0xff, action >> 16};
}

static inline const hs_local *hs_world_local(const hs_world *world, size_t actor) {
    return hs_ref_bytes(world->actors[actor].local);
}

/* Of a delivery or a drop. */
static inline hs_ref hs_world_envelope(const hs_world *world, hs_move move) {
    return hs_inbox_items(world->actors[move.actor].inbox)[move.index].envelope;
}

/* The messages in all inboxes, with each copy counted. */
size_t hs_world_in_flight(const hs_world *world);

/* All but the labels, once the system has been declared. */
void hs_world_set_callbacks(hs_model *model);

/* NULL for a drop, and for what is not a step. */
const hs_reaction *hs_world_reaction(const hs_world *world, hs_move move);
const hs_reaction *hs_first_reaction(size_t actor);

/* Runs the action's handler again, and returns whether it does what the search remembers. True if the model
 * has no actors. */
bool hs_world_is_steady(const hs_world *world, hs_action action);
