/* SPDX-License-Identifier: Apache-2.0 */
/* Views that confirm a failure. One waits for the checks; the other has them made in the background. */
#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    RETRY_SECS = 30,
    FAILED_KEPT_MAX = 64,
};

/* One in the background that is under way, or that has failed and is remembered for that. */
typedef struct hs_confirming {
    hs_views *views;
    char *failure_id;
    hs_view_call *call; /* NULL once it has failed */
    char *reason;
} hs_confirming;

#define CONFIRM_PARAMS                                                                                       \
    HS_PARAMS(HS_PARAM_FAILURE_ID,                                                                           \
              {"reruns", HS_PARAM_U64, "How many runs must agree; 3 if absent", .min = 1, .max = 10},        \
              {"control", HS_PARAM_TEXT, "The name of a target that is the fixed version, and must pass"},   \
              {"strict_verify", HS_PARAM_BOOL, "Also make the engine's strictest comparison"},               \
              {"allow_environment_change", HS_PARAM_BOOL, "Accept that the system's loader has changed"})

static const char *failure_id(const hs_view_call *call) {
    return hs_get_text(call->params, "failure_id", "");
}

static json_object *id_of_failure(const hs_view_call *call) {
    return hs_view_pick(call->params, HS_NAMES("id=failure_id"));
}

static void get_checks(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_FAILURES_CHECKS, id_of_failure(call), hs_view_pass);
}

const hs_view hs_view_get_failure_checks = {"get_failure_checks", HS_ROLE_READ,
                                            "Get a failure's stored checks, and the state that they give it",
                                            HS_PARAMS(HS_PARAM_FAILURE_ID), get_checks};

const hs_view_error *hs_views_refuse_confirmation(const hs_views *views) {
    static const hs_view_error off = {403, "confirm_disabled", 0,
                                      "this server confirms no failures; start it with --max-confirmations"};
    static const hs_view_error busy = {429, "confirm_busy", RETRY_SECS,
                                       "too many confirmations are under way"};
    return views->max_confirmations == 0                      ? &off
           : views->confirmations >= views->max_confirmations ? &busy
                                                              : NULL;
}

static void tell_confirmation(hs_view_call *call, json_object *result) {
    json_object *outcome = hs_get(result, "outcome");
    if (!hs_get(outcome, "finding")) {
        bool mismatch = hs_text_is(hs_get_text(outcome, "error_code", ""), "environment_mismatch");
        hs_view_refuse(call, mismatch ? 409 : 400, mismatch ? "environment_mismatch" : "confirm_failed", "%s",
                       hs_get_text(outcome, "error", "the confirmation was cancelled"));
        return;
    }
    json_object *reply =
        hs_view_pick(outcome, HS_NAMES("finding", "confirmation_id", "checks", "changes", "warnings"));
    hs_set_text(reply, "failure_id", failure_id(call));
    hs_view_reply(call, reply);
}

static void confirm_failure(hs_view_call *call) {
    const hs_view_error *refusal = hs_views_refuse_confirmation(call->views);
    if (refusal) {
        hs_view_fail(call, refusal);
        return;
    }
    call->slots = &call->views->confirmations;
    ++*call->slots;
    hs_view_ask(call, HS_METHOD_FAILURES_CONFIRM,
                hs_view_pick(call->params, HS_NAMES("id=failure_id", "reruns", "control", "strict_verify",
                                                    "allow_environment_change")),
                tell_confirmation);
}

const hs_view hs_view_confirm_failure = {"confirm_failure", HS_ROLE_RUN,
                                         "Check that a failure is real, and store the checks", CONFIRM_PARAMS,
                                         confirm_failure};

static hs_confirming *find(const hs_views *views, const char *id) {
    HS_FOREACH(one, views->confirmings)
        if (hs_text_is((*one)->failure_id, id))
            return *one;
    return NULL;
}

static void forget(hs_confirming *self) {
    HS_REMOVE(self->views->confirmings, self);
    hs_view_abandon(self->call);
    free(self->failure_id);
    free(self->reason);
    free(self);
}

void hs_views_forget_confirmations(hs_views *views) {
    while (arrlenu(views->confirmings) > 0)
        forget(views->confirmings[0]);
    arrfree(views->confirmings);
}

static void forget_oldest_failed(const hs_views *views) {
    HS_FOREACH(one, views->confirmings)
        if (!(*one)->call) {
            forget(*one);
            return;
        }
}

static void on_confirmed(void *context, json_object *reply, const hs_view_error *error) {
    hs_confirming *self = context;
    self->call = NULL;
    if (error)
        self->reason = hs_text_line(error->status == 500 ? "internal error" : error->message);
    else
        forget(self);
}

static void begin_confirming(hs_view_call *call, json_object *checks) {
    static const hs_view_error running = {409, "confirm_running", 0,
                                          "that failure is being confirmed already"};
    hs_views *views = call->views;
    hs_confirming *self = find(views, failure_id(call));
    const hs_view_error *refusal = self && self->call ? &running : hs_views_refuse_confirmation(views);
    if (refusal) {
        hs_view_fail(call, refusal);
        return;
    }
    if (self)
        forget(self);
    if (arrlenu(views->confirmings) >= FAILED_KEPT_MAX)
        forget_oldest_failed(views);

    static const hs_view_events events = {on_confirmed};
    self = HS_NEW(hs_confirming);
    *self = (hs_confirming){views, hs_strdup(failure_id(call))};
    self->call = hs_view_start(views, &hs_view_confirm_failure, &call->caller, call->params, &events, self);
    arrput(views->confirmings, self);
    json_object *reply = hs_new_object();
    hs_set_bool(reply, "accepted", true);
    hs_view_reply(call, reply);
}

static void start_confirmation(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_FAILURES_CHECKS, id_of_failure(call), begin_confirming);
}

const hs_view hs_view_start_confirmation = {"start_confirmation", HS_ROLE_RUN,
                                            "Have a failure confirmed in the background", CONFIRM_PARAMS,
                                            start_confirmation};

static void tell_state(hs_view_call *call, json_object *checks) {
    const hs_confirming *found = find(call->views, failure_id(call));
    json_object *reply = hs_new_object();
    hs_set_bool(reply, "enabled", call->views->max_confirmations > 0);
    hs_set_text(reply, "state", !found ? "idle" : found->call ? "running" : "failed");
    if (found && found->reason)
        hs_set_text(reply, "reason", found->reason);
    hs_view_reply(call, reply);
}

static void get_confirmation(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_FAILURES_CHECKS, id_of_failure(call), tell_state);
}

const hs_view hs_view_get_confirmation = {"get_confirmation", HS_ROLE_READ,
                                          "Say whether a failure is being confirmed in the background",
                                          HS_PARAMS(HS_PARAM_FAILURE_ID), get_confirmation};
