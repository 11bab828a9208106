/* SPDX-License-Identifier: Apache-2.0 */
/* What a model of actors calls: to declare them, and to look at a state in its properties. */
#include <inttypes.h>

#include "backends/sim/actor/journal.h"
#include "backends/sim/actor/label.h"
#include "backends/sim/actor/world.h"

const char *hs_actors_configure(hs_model *model, const hs_actors *actors) {
    if (model->init || model->actions || model->apply || model->try_apply || model->clone ||
        model->canonicalize)
        return "a model of actors sets none of init, actions, apply, try_apply, clone and canonicalize";
    const char *objection = hs_system_declare(actors);
    if (objection)
        return objection;
    hs_world_set_callbacks(model);
    model->action_label = hs_label_move;
    model->state_label = hs_label_world;
    return NULL;
}

static size_t existing(hs_actor_id actor) {
    if (actor >= hs_system.count)
        hs_system_abort("the model asks about actor %" PRIu64 ", and there are %zu", actor, hs_system.count);
    return actor;
}

const void *hs_actors_state(const void *state, hs_actor_id actor) {
    return hs_local_state(hs_world_local(state, existing(actor)));
}

const void *hs_actors_saved(const void *state, hs_actor_id actor) {
    const hs_local *local = hs_world_local(state, existing(actor));
    return local->has_saved ? hs_local_saved(local) : NULL;
}

bool hs_actors_is_down(const void *state, hs_actor_id actor) {
    return hs_world_local(state, existing(actor))->is_down;
}

size_t hs_actors_in_flight(const void *state) {
    return hs_world_in_flight(state);
}

const void *hs_actors_deliverable(const void *state, hs_actor_id to, size_t index, hs_actor_id *from) {
    hs_ref inbox = ((const hs_world *)state)->actors[existing(to)].inbox;
    const hs_waiting *items = hs_inbox_items(inbox);
    for (uint32_t i = 0; i < hs_inbox_count(inbox); i++) {
        if (!items[i].is_deliverable || index-- > 0)
            continue;
        const hs_envelope *envelope = hs_ref_bytes(items[i].envelope);
        if (from)
            *from = envelope->from;
        return envelope->message;
    }
    return NULL;
}

bool hs_actors_consistent(const void *state) {
    return hs_journal_is_consistent(((const hs_world *)state)->journal);
}
