/* SPDX-License-Identifier: Apache-2.0 */
/* Turns the parts of a state, and reactions, into values. */
#include "backends/sim/actor/describe.h"

#include "backends/sim/actor/label.h"
#include "backends/sim/actor/world.h"

enum {
    ROWS_MAX = 100 /* of one actor's messages */
};

static void add_inbox(json_object *rows, hs_ref inbox) {
    for (uint32_t i = 0; i < hs_inbox_count(inbox) && i < ROWS_MAX; i++) {
        hs_waiting item = hs_inbox_items(inbox)[i];
        const hs_envelope *envelope = hs_ref_bytes(item.envelope);
        json_object *row = hs_push(rows, hs_new_object());
        hs_set_u64(row, "from", envelope->from);
        hs_set_text(row, "message", hs_words_for_message(envelope).text);
        hs_set_u64(row, "copies", item.copies);
    }
}

json_object *hs_describe_actors(const void *state) {
    const hs_world *world = state;
    json_object *rows = hs_system.count ? hs_new_array() : NULL;
    for (size_t i = 0; i < hs_system.count; i++) {
        const hs_local *local = hs_world_local(world, i);
        json_object *row = hs_push(rows, hs_new_object());
        hs_set_text(row, "name", hs_words_for_actor(i).text);
        hs_set_text(row, "state", hs_words_for_state(local).text);
        hs_set_bool(row, "down", local->is_down);
        json_object *timers = hs_set(row, "timers", hs_new_array());
        for (uint32_t left = local->timers; left; left &= left - 1)
            hs_push(timers, hs_new_text(hs_words_for_timer(__builtin_ctz(left)).text));
        add_inbox(hs_set(row, "inbox", hs_new_array()), world->actors[i].inbox);
    }
    return rows;
}

static json_object *new_turn(const char *kind, size_t actor, hs_ref local, const hs_reaction *reaction) {
    json_object *turn = hs_new_object();
    hs_set_text(turn, "kind", kind);
    hs_set_u64(turn, "actor", actor);
    hs_set_text(turn, "state", hs_words_for_state(hs_ref_bytes(reaction ? reaction->local : local)).text);
    json_object *sent = hs_set(turn, "sent", hs_new_array()),
                *events = hs_set(turn, "events", hs_new_array());
    for (uint32_t i = 0; reaction && i < reaction->sent_count; i++) {
        const hs_envelope *envelope = hs_ref_bytes(reaction->items[i]);
        json_object *row = hs_push(sent, hs_new_object());
        hs_set_u64(row, "to", envelope->to);
        hs_set_text(row, "message", hs_words_for_message(envelope).text);
    }
    for (uint32_t i = 0; reaction && i < reaction->event_count; i++)
        hs_push(
            events,
            hs_new_text(hs_words_for_event(hs_ref_bytes(reaction->items[reaction->sent_count + i])).text));
    return turn;
}

json_object *hs_describe_starts(void) {
    json_object *turns = hs_system.count ? hs_new_array() : NULL;
    for (size_t i = 0; i < hs_system.count; i++)
        hs_push(turns, new_turn("start", i, 0, hs_first_reaction(i)));
    return turns;
}

json_object *hs_describe_move(const void *state, hs_action action) {
    static const char *const kinds[] = {"deliver", "drop", "timeout", "choose", "crash", "recover"};
    const hs_world *world = state;
    if (hs_system.count == 0)
        return NULL;
    hs_move move = hs_move_of(action);
    json_object *turn = new_turn(kinds[move.kind], move.actor, world->actors[move.actor].local,
                                 hs_world_reaction(world, move));
    if (move.kind == HS_MOVE_DELIVER || move.kind == HS_MOVE_DROP) {
        const hs_envelope *envelope = hs_ref_bytes(hs_world_envelope(world, move));
        hs_set_u64(turn, "from", envelope->from);
        hs_set_text(turn, "message", hs_words_for_message(envelope).text);
    }
    return turn;
}
