/* SPDX-License-Identifier: Apache-2.0 */
/* Listing targets, starting a run and waiting for one. */
#include "daemon/gateway/mcp/actions.h"
#include "daemon/gateway/mcp/explain.h"
#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"
#include "protocol/base/alloc.h"

enum {
    WAIT_DEFAULT_SECS = 60,
    WAIT_SECS_MAX = 300,
};

static void tell_targets(hs_mcp_call *call, json_object *found) {
    HS_AUTO_FREE char *how = hs_mcp_explain_targets(call->server->config);
    hs_set_text(found, "how_to_add", how);
    hs_mcp_reply(call, found);
}

const hs_mcp_action hs_mcp_list_targets = {"list_targets", .needs_targets = true, .tell = tell_targets};

static void tell_run(hs_mcp_call *call, json_object *found) {
    HS_AUTO_FREE char *explanation = hs_mcp_explain_run(found);
    hs_set_text(found, "explanation", explanation);
    hs_mcp_reply(call, found);
}

static json_object *id_of_run(const hs_mcp_call *call) {
    return hs_view_pick(call->kept, HS_NAMES("run_id"));
}

static void on_impatience(struct ev_loop *loop, ev_timer *timer, int events) {
    hs_mcp_call *call = HS_CONTAINER(timer, hs_mcp_call, patience);
    hs_mcp_ask(call, &hs_view_get_run, id_of_run(call), tell_run);
}

/* For the run in call->kept. With no limit if secs is 0. */
static void await_run(hs_mcp_call *call, uint64_t secs) {
    ev_now_update(call->server->loop);
    ev_timer_init(&call->patience, on_impatience, (ev_tstamp)secs, 0);
    if (secs > 0)
        ev_timer_start(call->server->loop, &call->patience);
    hs_mcp_ask(call, &hs_view_wait_run, id_of_run(call), tell_run);
}

static void keep_run(hs_mcp_call *call, json_object *started) {
    call->kept = hs_view_pick(hs_get(started, "run"), HS_NAMES("run_id=id"));
    call->must_hear = false;
}

static void cancel_own_run(hs_mcp_call *call, json_object *started) {
    if (started && !call->kept)
        keep_run(call, started);
    hs_mcp_ask(call, &hs_view_cancel_run, id_of_run(call), hs_mcp_reply_whole);
}

static void after_start(hs_mcp_call *call, json_object *started) {
    keep_run(call, started);
    if (call->is_waiting)
        await_run(call,
                  hs_get_u64(call->arguments, "wait_secs", call->server->is_stdio ? 0 : WAIT_DEFAULT_SECS));
    else
        hs_mcp_ask(call, &hs_view_get_run, id_of_run(call), tell_run);
}

json_object *hs_mcp_budget(json_object *arguments) {
    return hs_view_pick(arguments, HS_NAMES("max_steps", "max_trials", "wall_secs"));
}

static void start_run(hs_mcp_call *call) {
    json_object *arguments = call->arguments;
    bool waits = hs_get(arguments, "wait") ? hs_get_bool(arguments, "wait")
                                           : call->server->is_stdio || hs_get(arguments, "wait_secs");
    if (waits && !hs_mcp_may_wait(call))
        return;
    json_object *params = hs_view_pick(arguments, HS_NAMES("target", "seed", "mode", "params", "check"));
    hs_set(params, "budget", hs_mcp_budget(arguments));
    call->undo = cancel_own_run;
    call->must_hear = true;
    hs_mcp_ask(call, &hs_view_start_run, params, after_start);
}

const hs_mcp_action hs_mcp_start_run = {
    "start_run",
    .params = HS_PARAMS(
        {"target", HS_PARAM_TEXT, "A name from list_targets", .required = true},
        {"seed", HS_PARAM_U64, "Decides the whole run; random if absent"},
        {"mode", HS_PARAM_TEXT,
         "search (the default) stops at the first failure; sweep measures how often it fails; check visits "
         "every state of a model or runs every execution of a scenario",
         .choices = HS_CHOICES("search", "sweep", "check")},
        {"params", HS_PARAM_MAP, "Values for a model's parameters, by name"},
        {"check", HS_PARAM_MAP, "The options of a check", .members = hs_check_params}, HS_MCP_BUDGET_PARAMS,
        {"wait", HS_PARAM_BOOL, "Return when the run ends; the default on stdio, or with wait_secs"},
        {"wait_secs", HS_PARAM_U64, "Stop waiting after this long, and leave the run going", .min = 1,
         .max = WAIT_SECS_MAX}),
    .needs_targets = true,
    .start = start_run,
};

static void get_run(hs_mcp_call *call) {
    call->kept = json_object_get(call->arguments);
    if (!hs_get(call->arguments, "wait_secs"))
        hs_mcp_ask(call, &hs_view_get_run, id_of_run(call), tell_run);
    else if (hs_mcp_may_wait(call))
        await_run(call, hs_get_u64(call->arguments, "wait_secs", 0));
}

const hs_mcp_action hs_mcp_get_run = {
    "get_run",
    .params = HS_PARAMS(HS_PARAM_RUN_ID, {"wait_secs", HS_PARAM_U64, "Wait this long at most for it to end",
                                          .min = 1, .max = WAIT_SECS_MAX}),
    .start = get_run,
};
