/* SPDX-License-Identifier: Apache-2.0 */
/* Views of failures and their bundles. */
#include <inttypes.h>

#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"
#include "protocol/base/text.h"

enum {
    REPLAY_RETRY_SECS = 5
};

static void list_failures(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_FAILURES_LIST, json_object_get(call->params), hs_view_pass);
}

const hs_view hs_view_list_failures = {
    "list_failures",
    HS_ROLE_READ,
    "List failures, newest first",
    HS_PARAMS(HS_PARAM_PAGE(HS_PAGE_ROWS_MAX), {"run", HS_PARAM_TEXT, "Only those of this run"},
              {"status", HS_PARAM_TEXT, "Only those in this state", .choices = hs_failure_states},
              {"property", HS_PARAM_TEXT, "Only those of a property whose id starts with this"}),
    list_failures,
};

static void tell_failure(hs_view_call *call, json_object *found) {
    json_object *failure = hs_get(found, "failure");
    json_object_object_del(failure, "steps");
    json_object_object_del(failure, "bundle");
    hs_view_pass(call, found);
}

static void get_failure(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_FAILURES_GET, hs_view_pick(call->params, HS_NAMES("id=failure_id")),
                tell_failure);
}

const hs_view hs_view_get_failure = {"get_failure", HS_ROLE_READ,
                                     "Get a failure, its shortest steps and its bundle",
                                     HS_PARAMS(HS_PARAM_FAILURE_ID), get_failure};

static void get_bundle(hs_view_call *call) {
    const char *hash = hs_get_text(call->params, "hash", "");
    size_t digits = strspn(hash, "0123456789abcdef");
    if (hash[digits] || digits < 8 || digits > 64)
        hs_view_refuse(call, 404, "not_found", "there is no stored bundle %.80s", hash);
    else
        hs_view_ask(call, HS_METHOD_BUNDLES_GET, json_object_get(call->params), hs_view_pass);
}

const hs_view hs_view_get_bundle = {
    "get_bundle",
    HS_ROLE_READ,
    "Get a stored bundle",
    HS_PARAMS({"hash", HS_PARAM_TEXT, "Its SHA-256, or the first 8 digits or more", .required = true}),
    get_bundle,
};

static void tell_replay(hs_view_call *call, json_object *result) {
    json_object *outcome = hs_get(result, "outcome"), *failure = hs_get(outcome, "failure");
    const char *status = hs_get_text(outcome, "status", "error");
    if (hs_text_is(status, "error") || hs_text_is(status, "cancelled")) {
        bool mismatch = hs_text_is(hs_get_text(outcome, "error_code", ""), "environment_mismatch");
        hs_view_refuse(call, mismatch ? 409 : 400, mismatch ? "environment_mismatch" : "replay_failed", "%s",
                       hs_get_text(outcome, "error", "the replay was cancelled"));
        return;
    }
    json_object *reply = hs_view_pick(outcome, HS_NAMES("reproduced", "same_failure", "status", "summary",
                                                        "trials", "rated", "distinct_schedules", "changes",
                                                        "warnings", "environment_changed", "failure"));
    hs_set(reply, "steps", json_object_get(hs_get(failure, "steps")) ?: hs_new_array());
    if (failure)
        json_object_object_del(failure, "steps");
    hs_view_reply(call, reply);
}

const hs_view_error *hs_views_refuse_replay(const hs_views *views) {
    static const hs_view_error busy = {429, "replay_busy", REPLAY_RETRY_SECS,
                                       "too many replays are under way; try again shortly"};
    return views->replays >= views->max_replays ? &busy : NULL;
}

static void replay_bundle(hs_view_call *call) {
    hs_views *views = call->views;
    const hs_view_error *refusal = hs_views_refuse_replay(views);
    if (refusal) {
        hs_view_fail(call, refusal);
        return;
    }
    views->replays++;
    call->slots = &views->replays;
    call->missing_is_bad = true;
    hs_view_ask(call, HS_METHOD_BUNDLES_REPLAY, json_object_get(call->params), tell_replay);
}

const hs_view hs_view_replay_bundle = {
    "replay_bundle",
    HS_ROLE_RUN,
    "Run a recorded failure again, and say whether it still fails",
    HS_PARAMS(
        {"bundle", HS_PARAM_TEXT, "The bundle's text", .required = true},
        {"budget", HS_PARAM_MAP, "Limits on the search, which replace the target's",
         .members = hs_budget_params},
        {"exact", HS_PARAM_BOOL, "Follow the recorded choices only, with no search near them"},
        {"allow_environment_change", HS_PARAM_BOOL, "With exact, go on although the loader has changed"}),
    replay_bundle,
};
