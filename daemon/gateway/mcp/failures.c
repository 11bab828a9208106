/* SPDX-License-Identifier: Apache-2.0 */
/* Reading a failure and replaying it. */
#include "daemon/gateway/mcp/actions.h"
#include "daemon/gateway/mcp/brief.h"
#include "daemon/gateway/mcp/explain.h"
#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"

/* The views give a failure's steps and bundle beside it. This takes it out of found, whole. */
static json_object *take_failure(json_object *found) {
    json_object *failure = json_object_get(hs_get_object(found, "failure"));
    json_object_object_del(found, "failure");
    static const char *const beside[] = {"steps", "bundle"};
    for (size_t i = 0; failure && i < HS_COUNT(beside); i++)
        if (hs_get(found, beside[i]))
            hs_set(failure, beside[i], json_object_get(hs_get(found, beside[i])));
    return failure;
}

static void tell_failure(hs_mcp_call *call, json_object *found) {
    HS_AUTO_VALUE json_object *failure = take_failure(found);
    HS_AUTO_FREE char *explanation = hs_mcp_explain_failure(failure);
    hs_set_text(found, "explanation", explanation);
    hs_mcp_brief(failure, call->arguments, found);
    hs_mcp_reply(call, found);
}

static void get_failure(hs_mcp_call *call) {
    hs_mcp_ask(call, &hs_view_get_failure, hs_view_pick(call->arguments, HS_NAMES("failure_id")),
               tell_failure);
}

const hs_mcp_action hs_mcp_get_failure = {
    "get_failure",
    .params = HS_PARAMS(HS_PARAM_FAILURE_ID,
                        {"first_step", HS_PARAM_U64, "The next_step of an earlier reply", .max = UINT32_MAX},
                        {"first_line", HS_PARAM_U64,
                         "Where guest.log starts, from 0 to log_lines; by default it is the end",
                         .max = UINT32_MAX}),
    .start = get_failure,
};

static void tell_replay(hs_mcp_call *call, json_object *found) {
    HS_AUTO_FREE char *explanation = hs_mcp_explain_replay(found);
    hs_set_text(found, "explanation", explanation);
    hs_set_text(found, "verdict", hs_mcp_replay_verdict(found));
    HS_AUTO_VALUE json_object *failure = take_failure(found);
    if (failure) {
        hs_mcp_brief(failure, NULL, found);
        hs_set_text(hs_get(found, "guest"), "message", hs_get_text(failure, "message", NULL));
        json_object_object_del(found, "next_step"); /* a replay is not stored, so there is no next page */
    }
    if (hs_get_bool(found, "reproduced")) { /* the caller has it */
        json_object_object_del(found, "bundle");
        json_object_object_del(found, "bundle_omitted");
    }
    hs_mcp_reply(call, found);
}

static void replay(hs_mcp_call *call, json_object *found) {
    json_object *params = hs_view_pick(call->arguments, HS_NAMES("exact", "allow_environment_change"));
    hs_set(params, "bundle", json_object_get(hs_get(found, "bundle")));
    hs_set(params, "budget", hs_mcp_budget(call->arguments));
    hs_mcp_ask(call, &hs_view_replay_bundle, params, tell_replay);
}

static void replay_bundle(hs_mcp_call *call) {
    json_object *arguments = call->arguments;
    if (!hs_get(arguments, "bundle") == !hs_get(arguments, "bundle_hash")) {
        hs_mcp_refuse(call, -EINVAL, "replay_bundle: give either 'bundle' or 'bundle_hash'");
        return;
    }
    if (!hs_mcp_may_wait(call))
        return;
    if (hs_get(arguments, "bundle"))
        replay(call, arguments);
    else
        hs_mcp_ask(call, &hs_view_get_bundle, hs_view_pick(arguments, HS_NAMES("hash=bundle_hash")), replay);
}

const hs_mcp_action hs_mcp_replay_bundle = {
    "replay_bundle",
    .params = HS_PARAMS(
        {"bundle_hash", HS_PARAM_TEXT, "A stored failure's bundle_hash"},
        {"bundle", HS_PARAM_TEXT, "In place of that, a bundle's text"}, HS_MCP_BUDGET_PARAMS,
        {"exact", HS_PARAM_BOOL, "Follow the recorded steps only, with no search near them"},
        {"allow_environment_change", HS_PARAM_BOOL, "With exact, go on although the C library has changed"}),
    .needs_targets = true,
    .start = replay_bundle,
};
