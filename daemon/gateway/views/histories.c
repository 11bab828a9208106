/* SPDX-License-Identifier: Apache-2.0 */
/* The view that checks an uploaded history. It passes on bytes and a built-in model's name, and nothing else.
 */
#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"
#include "protocol/base/text.h"
#include "protocol/job/history.h"

static void tell_history(hs_view_call *call, json_object *result) {
    json_object *outcome = hs_get(result, "outcome"), *reports = hs_get(outcome, "histories");
    json_object *report = hs_value_length(reports) > 0 ? json_object_array_get_idx(reports, 0) : NULL;
    if (!report || hs_text_is(hs_get_text(report, "verdict", NULL), "error")) {
        bool is_malformed = report && !hs_text_is(hs_get_text(report, "reason", NULL), "crash");
        hs_view_refuse(call, 400, is_malformed ? "bad_history" : "check_failed", "%s",
                       hs_get_text(outcome, "error", "the check was cancelled"));
        return;
    }
    json_object *reply = hs_view_pick(outcome, HS_NAMES("warnings"));
    hs_history_unpack(hs_set(reply, "history", json_object_get(report)));
    hs_view_reply(call, reply);
}

const hs_view_error *hs_views_refuse_history(const hs_views *views) {
    static const hs_view_error busy = {429, "history_busy", 1,
                                       "too many checks and replays are under way; try again shortly"};
    return hs_views_refuse_replay(views) ? &busy : NULL;
}

/* Like a replay, it holds a place in the queue for a caller who waits, so the two share a limit. */
static void check_history(hs_view_call *call) {
    const hs_view_error *refusal = hs_views_refuse_history(call->views);
    if (refusal) {
        hs_view_fail(call, refusal);
        return;
    }
    call->views->replays++;
    call->slots = &call->views->replays;
    json_object *args = hs_view_pick(
        call->params, HS_NAMES("model", "consistency", "independent", "initial", "explain", "budget"));
    hs_push(hs_set(args, "histories", hs_new_array()), hs_view_pick(call->params, HS_NAMES("bytes=history")));
    hs_view_ask(call, HS_METHOD_HISTORIES_CHECK, args, tell_history);
}

const hs_view hs_view_check_history = {
    "check_history",
    HS_ROLE_RUN,
    "Check whether a correct system could have produced recorded operations",
    HS_PARAMS({"history", HS_PARAM_TEXT, "Jepsen's EDN or log lines, JSON or JSON Lines", .required = true},
              {"model", HS_PARAM_TEXT, "What the operations should behave like", .required = true,
               .choices = hs_history_models},
              HS_HISTORY_RULE_PARAMS),
    check_history,
};
