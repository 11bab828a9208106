/* SPDX-License-Identifier: Apache-2.0 */
/* The model that an actor system is. */
#include "backends/sim/actor/world.h"

#include "backends/sim/actor/journal.h"
#include "protocol/base/alloc.h"

static void replace(hs_world *world, hs_ref *part, hs_ref by) {
    world->hash += hs_ref_hash(by) - (*part ? hs_ref_hash(*part) : 0);
    *part = by;
}

static void carry_out(hs_world *world, size_t actor, const hs_reaction *reaction) {
    replace(world, &world->actors[actor].local, reaction->local);
    const hs_ref *item = reaction->items;
    for (uint32_t i = 0; i < reaction->sent_count; i++, item++) {
        const hs_envelope *envelope = hs_ref_bytes(*item);
        hs_ref *inbox = &world->actors[envelope->to].inbox;
        replace(world, inbox, hs_inbox_with(*inbox, *item));
    }
    for (uint32_t i = 0; i < reaction->event_count; i++, item++)
        replace(world, &world->journal, hs_journal_with(world->journal, *item));
}

const hs_reaction *hs_first_reaction(size_t actor) {
    HS_AUTO_FREE hs_local *local = hs_local_new(actor);
    return hs_react(hs_local_intern(local), HS_INPUT_START);
}

static void init(void *state, size_t index) {
    hs_world *world = state;
    replace(world, &world->journal, hs_journal_empty());
    for (size_t i = 0; i < hs_system.count; i++)
        replace(world, &world->actors[i].inbox, hs_inbox_empty());
    for (size_t i = 0; i < hs_system.count; i++)
        carry_out(world, i, hs_first_reaction(i));
}

static void offer(hs_actions *enabled, hs_move_kind kind, size_t actor, uint64_t index) {
    hs_offer(enabled, kind | actor << 8 | index << 16);
}

static void offer_messages(const hs_world *world, hs_actions *enabled, hs_move_kind kind, size_t actor) {
    hs_ref inbox = world->actors[actor].inbox;
    const hs_waiting *items = hs_inbox_items(inbox);
    for (uint32_t i = 0, count = hs_inbox_count(inbox); i < count; i++)
        if (items[i].is_deliverable)
            offer(enabled, kind, actor, i);
}

static void offer_crashes(const hs_world *world, hs_actions *enabled) {
    size_t down = 0;
    for (size_t i = 0; i < hs_system.count; i++)
        down += hs_world_local(world, i)->is_down;
    for (size_t i = 0; i < hs_system.count; i++)
        if (hs_world_local(world, i)->is_down)
            offer(enabled, HS_MOVE_RECOVER, i, 0);
        else if (down < hs_system.declared.crashes_max && !hs_system.roles[i]->never_crashes)
            offer(enabled, HS_MOVE_CRASH, i, 0);
}

/* No handler runs here, even to learn that it ignores a message: if it crashes, the trace must have its step.
 */
static void actions(const void *state, hs_actions *enabled) {
    const hs_world *world = state;
    for (size_t actor = 0; actor < hs_system.count; actor++) {
        const hs_local *local = hs_world_local(world, actor);
        if (!local->is_down)
            offer_messages(world, enabled, HS_MOVE_DELIVER, actor);
        for (uint32_t left = local->timers; left; left &= left - 1)
            offer(enabled, HS_MOVE_TIMEOUT, actor, __builtin_ctz(left));
        for (uint32_t i = 0; i < local->offer_count; i++)
            offer(enabled, HS_MOVE_CHOOSE, actor, i);
    }
    for (size_t actor = 0; hs_system.declared.lossy && actor < hs_system.count; actor++)
        offer_messages(world, enabled, HS_MOVE_DROP, actor);
    if (hs_system.declared.crashes_max > 0)
        offer_crashes(world, enabled);
}

static inline hs_ref input_of(const hs_world *world, hs_move move) {
    if (move.kind == HS_MOVE_DELIVER)
        return hs_world_envelope(world, move);
    if (move.kind == HS_MOVE_TIMEOUT)
        return HS_INPUT_TIMER + move.index;
    if (move.kind == HS_MOVE_CHOOSE)
        return HS_INPUT_OFFER + move.index;
    return move.kind == HS_MOVE_CRASH ? HS_INPUT_CRASH : HS_INPUT_START;
}

const hs_reaction *hs_world_reaction(const hs_world *world, hs_move move) {
    return move.kind == HS_MOVE_DROP ? NULL
                                     : hs_react(world->actors[move.actor].local, input_of(world, move));
}

bool hs_world_is_steady(const hs_world *world, hs_action action) {
    hs_move move = hs_move_of(action);
    if (hs_system.count == 0 || move.kind == HS_MOVE_DROP)
        return true;
    hs_ref local = world->actors[move.actor].local, input = input_of(world, move);
    return hs_memo_call(&hs_reactions, hs_reaction_work_out, local, input) ==
           hs_reaction_work_out(local, input);
}

size_t hs_world_in_flight(const hs_world *world) {
    size_t count = 0;
    for (size_t actor = 0; actor < hs_system.count; actor++)
        for (uint32_t i = 0; i < hs_inbox_count(world->actors[actor].inbox); i++)
            count += hs_inbox_items(world->actors[actor].inbox)[i].copies;
    return count;
}

static void take_message(hs_world *world, hs_move move) {
    hs_ref *inbox = &world->actors[move.actor].inbox;
    replace(world, inbox, hs_inbox_without(*inbox, move.index));
}

static bool try_apply(void *state, hs_action action) {
    hs_world *world = state;
    hs_move move = hs_move_of(action);
    if (move.kind == HS_MOVE_DROP) {
        take_message(world, move);
        return true;
    }
    hs_ref input = input_of(world, move);
    const hs_reaction *reaction = hs_react(world->actors[move.actor].local, input);
    if (!reaction)
        return false;
    if (move.kind == HS_MOVE_DELIVER && hs_system.declared.network == HS_NETWORK_DUPLICATING)
        replace(world, &world->last_delivered, input);
    else if (move.kind == HS_MOVE_DELIVER)
        take_message(world, move);
    carry_out(world, move.actor, reaction);
    return true;
}

static uint64_t hash(const void *state) {
    return ((const hs_world *)state)->hash;
}

/* A message is known by its sender and bytes, and a choice by its value, wherever they stand in their lists.
 */
static uint64_t action_id(const void *state, hs_action action) {
    hs_move move = hs_move_of(action);
    uint64_t id = hs_id((uint64_t[]){move.kind, move.actor}, 2);
    if (move.kind == HS_MOVE_DELIVER || move.kind == HS_MOVE_DROP)
        return hs_id_add(id, hs_ref_hash(hs_world_envelope(state, move)));
    if (move.kind != HS_MOVE_CHOOSE)
        return hs_id_add(id, move.index);
    hs_offered chosen = hs_local_offers(hs_world_local(state, move.actor))[move.index];
    return hs_id_add(hs_id_add(id, chosen.key), (uint64_t)chosen.value);
}

void hs_world_set_callbacks(hs_model *model) {
    model->state_size = offsetof(hs_world, actors[hs_system.count]);
    model->init = init;
    model->actions = actions;
    model->try_apply = try_apply;
    model->hash = hash;
    model->action_id = action_id;
}
