/* SPDX-License-Identifier: Apache-2.0 */
/* Views of the server itself: its health, its caller and its targets. */
#include "config.h"
#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"
#include "protocol/base/text.h"

static void tell_health(hs_view_call *call, json_object *status) {
    json_object *reply = hs_new_object();
    hs_set_text(reply, "status", "ok");
    hs_set_text(reply, "version", HS_VERSION);
    /* So that a page can learn that it needs a token without being refused. */
    if (call->caller.role != HS_ROLE_NONE)
        hs_set_text(reply, "role", hs_role_name(call->caller.role));
    if (call->caller.role != HS_ROLE_NONE && call->views->organisation)
        hs_set_text(reply, "organisation", call->views->organisation);
    hs_view_reply(call, reply);
}

static void health(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_DAEMON_STATUS, NULL, tell_health);
}

const hs_view hs_view_health = {"health", HS_ROLE_NONE, "Say whether the daemon answers", NULL, health};

static void me(hs_view_call *call) {
    const hs_caller *caller = &call->caller;
    json_object *reply = hs_new_object(), *can = hs_set(reply, "can", hs_new_object());
    json_object *roles = hs_set(reply, "roles", hs_new_array());
    for (hs_role role = HS_ROLE_READ; role <= HS_ROLE_ADMIN; role++) {
        hs_set_bool(can, hs_role_name(role), caller->role >= role);
        if (caller->role >= role)
            hs_push(roles, hs_new_text(hs_role_name(role)));
    }
    hs_set_text(reply, "role", hs_role_name(caller->role));
    hs_set_bool(reply, "open_mode", caller->open_mode);
    if (caller->label[0])
        hs_set_text(reply, "label", caller->label);

    bool can_confirm = caller->role >= HS_ROLE_RUN && call->views->max_confirmations > 0;
    hs_set_bool(can, "confirm", can_confirm);
    if (can_confirm) {
        json_object *confirm = hs_set(reply, "confirm", hs_new_object());
        hs_set_u64(confirm, "max_running", call->views->max_confirmations);
        hs_set_u64(confirm, "wall_secs", 120);
    }
    hs_view_reply(call, reply);
}

const hs_view hs_view_me = {"me", HS_ROLE_READ, "Say what the caller may do", NULL, me};

/* Under `auto` the engine is chosen as each run starts, so what it can do is not known beforehand. */
static json_object *capabilities(const char *backend) {
    if (hs_text_is(backend, "auto"))
        return NULL;
    bool is_hermit = hs_text_is(backend, "hermit"), is_native = hs_text_is(backend, "native");
    json_object *can = hs_new_object();
    hs_set_bool(can, "replay", true);
    hs_set_bool(can, "confirm", true);
    hs_set_bool(can, "shrink", !is_hermit);
    hs_set_bool(can, "strict_verify", true);
    hs_set_bool(can, "snapshot_branch", hs_text_is(backend, "sim") || hs_text_is(backend, "wasm"));
    hs_set_bool(can, "fault_injection", hs_text_is(backend, "sim"));
    hs_set_bool(can, "multi_process", is_hermit || is_native);
    return can;
}

static void tell_targets(hs_view_call *call, json_object *result) {
    HS_VALUE_FOREACH(target, hs_get(result, "targets"))
        hs_set(target, "capabilities", capabilities(hs_get_text(target, "backend", "auto")));
    hs_view_pass(call, result);
}

static void list_targets(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_TARGETS_LIST, NULL, tell_targets);
}

const hs_view hs_view_list_targets = {"list_targets", HS_ROLE_READ,
                                      "List the configured targets and the demos", NULL, list_targets};
