/* SPDX-License-Identifier: Apache-2.0 */
/* Runs a handler on a copy of the actor, and interns what came of it. */
#include "backends/sim/actor/reaction.h"

#include <string.h>

#include "protocol/base/containers.h"

_Static_assert(HS_INPUT_OFFER + HS_ACTOR_CHOICES_MAX <= HS_REF_FIRST,
               "an input must not look like an envelope");

hs_memo hs_reactions;

hs_ref hs_local_intern(const hs_local *local) {
    return hs_intern_plain('L', local, hs_local_size(local));
}

static void run(hs_turn *turn, hs_ref input) {
    if (input >= HS_REF_FIRST)
        hs_turn_receive(turn, hs_ref_bytes(input));
    else if (input >= HS_INPUT_OFFER)
        hs_turn_choose(turn, input - HS_INPUT_OFFER);
    else if (input >= HS_INPUT_TIMER)
        hs_turn_timeout(turn, input - HS_INPUT_TIMER);
    else if (input == HS_INPUT_CRASH)
        hs_turn_crash(turn);
    else
        hs_turn_start(turn);
}

/* Given that the actor is as it was. An ordered network must consume a message to get past it. */
static bool is_idle(const hs_turn *turn, hs_ref input) {
    if (input >= HS_REF_FIRST)
        return !turn->has_called && hs_system.declared.network != HS_NETWORK_ORDERED;
    return input >= HS_INPUT_TIMER && input < HS_INPUT_OFFER && !turn->sent && !turn->events;
}

static hs_ref seal(const hs_turn *turn, hs_ref local) {
    size_t size = sizeof(hs_reaction) + (arrlenu(turn->sent) + arrlenu(turn->events)) * sizeof(hs_ref);
    HS_AUTO_FREE hs_reaction *reaction = hs_alloc(1, size);
    reaction->local = local;
    HS_FOREACH(envelope, turn->sent)
        reaction->items[reaction->sent_count++] = hs_intern_plain('M', *envelope, hs_envelope_size());
    HS_FOREACH(event, turn->events)
        reaction->items[reaction->sent_count + reaction->event_count++] =
            hs_intern_plain('E', event, sizeof *event);
    return hs_intern_plain('R', reaction, size);
}

hs_ref hs_reaction_work_out(hs_ref local, hs_ref input) {
    const hs_local *before = hs_ref_bytes(local);
    HS_AUTO_FREE hs_local *copy = hs_local_new(before->actor);
    memcpy(copy, before, hs_local_size(before));
    HS_CLEANUP(hs_turn_done) hs_turn turn;
    hs_turn_init(&turn, copy);
    run(&turn, input);
    hs_ref after = hs_local_intern(copy);
    return after == local && is_idle(&turn, input) ? 0 : seal(&turn, after);
}
