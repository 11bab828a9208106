/* SPDX-License-Identifier: Apache-2.0 */
/* The view behind the explorer. It names a configured target, and passes on only numbers for it. */
#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"

static void tell_walk(hs_view_call *call, json_object *result) {
    json_object *outcome = hs_get(result, "outcome");
    if (!hs_get(outcome, "walk")) {
        hs_view_refuse(call, 400, "walk_failed", "%s",
                       hs_get_text(outcome, "error", "the walk was cancelled"));
        return;
    }
    json_object *reply = hs_view_pick(outcome, HS_NAMES("walk"));
    hs_set(reply, "crash", json_object_get(hs_get(outcome, "crash")));
    hs_view_reply(call, reply);
}

/* Like a replay, it holds a place in the queue for a caller who waits, so the two share a limit. */
static void walk_target(hs_view_call *call) {
    const hs_view_error *refusal = hs_views_refuse_replay(call->views);
    if (refusal) {
        hs_view_fail(call, refusal);
        return;
    }
    call->views->replays++;
    call->slots = &call->views->replays;
    hs_view_ask(call, HS_METHOD_TARGETS_WALK, json_object_get(call->params), tell_walk);
}

const hs_view hs_view_walk_target = {
    "walk_target",
    HS_ROLE_RUN,
    "Follow a path through a model, and list what can happen next",
    HS_PARAMS({"target", HS_PARAM_TEXT, "The name of a configured model or a demo", .required = true},
              {"params", HS_PARAM_MAP, "Values for the model's parameters, by name"}, HS_WALK_PARAMS),
    walk_target,
};
