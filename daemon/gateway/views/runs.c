/* SPDX-License-Identifier: Apache-2.0 */
/* Views of runs. */
#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"
#include "daemon/gateway/views/evidence.h"
#include "protocol/base/text.h"

#define MODES HS_CHOICES("search", "sweep", "check")

static void list_runs(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_RUNS_LIST, json_object_get(call->params), hs_view_pass);
}

const hs_view hs_view_list_runs = {
    "list_runs",
    HS_ROLE_READ,
    "List runs, newest first",
    HS_PARAMS(HS_PARAM_PAGE(HS_PAGE_ROWS_MAX),
              {"state", HS_PARAM_TEXT, "Only those in this state", .choices = hs_run_states},
              {"target", HS_PARAM_TEXT, "Only those of this target"},
              {"mode", HS_PARAM_TEXT, "Only those of this mode", .choices = MODES}),
    list_runs,
};

static void start_run(hs_view_call *call) {
    json_object *args =
        hs_view_pick(call->params, HS_NAMES("target", "seed", "mode", "budget", "params", "check"));
    hs_set_bool(args, "detach", true);
    call->missing_is_bad = true;
    call->busy_status = 400; /* as the Rust Hairspring's clients expect of a full queue */
    hs_view_ask(call, HS_METHOD_RUNS_START, args, hs_view_pass);
}

const hs_view hs_view_start_run = {
    "start_run",
    HS_ROLE_RUN,
    "Queue a search for a failure, a sweep that measures its rate, or a check of every state",
    HS_PARAMS({"target", HS_PARAM_TEXT, "The name of a configured target or a demo", .required = true},
              {"seed", HS_PARAM_U64, "The seed; random if absent"},
              {"mode", HS_PARAM_TEXT,
               "Stop at the first failure, run every seed, or visit every state of a model",
               .choices = MODES},
              {"params", HS_PARAM_MAP, "Values for a model's parameters, by name"},
              {"check", HS_PARAM_MAP, "The options of a check", .members = hs_check_params},
              {"budget", HS_PARAM_MAP, "Limits that replace the target's", .members = hs_budget_params}),
    start_run,
};

/* The failures and the properties have views of their own, and can be large. */
static void tell_run(hs_view_call *call, json_object *found) {
    json_object *outcome = hs_get(found, "outcome"), *run = hs_get(found, "run");
    if (hs_get_u64(hs_get(outcome, "property_run"), "catalog_size", 0) > 0)
        hs_set(found, "properties", hs_evidence_summary(found));
    if (hs_get(outcome, "sweep")) {
        hs_set(found, "sweep", json_object_get(hs_get(outcome, "sweep")));
        hs_set_bool(found, "sweep_partial",
                    !hs_text_is(hs_get_text(outcome, "ended_by", ""), "trials") ||
                        hs_get_bool(run, "ingest_incomplete"));
    }
    static const char *const elsewhere[] = {"failure", "more_failures", "properties", "property_run",
                                            "sweep"};
    for (size_t i = 0; outcome && i < HS_COUNT(elsewhere); i++)
        json_object_object_del(outcome, elsewhere[i]);
    hs_view_pass(call, found);
}

static json_object *id_of_run(const hs_view_call *call) {
    return hs_view_pick(call->params, HS_NAMES("id=run_id"));
}

static void get_run(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_RUNS_GET, id_of_run(call), tell_run);
}

const hs_view hs_view_get_run = {"get_run", HS_ROLE_READ, "Get a run, what it explored and its failures",
                                 HS_PARAMS(HS_PARAM_RUN_ID), get_run};

static void after_wait(hs_view_call *call, json_object *result) {
    get_run(call);
}

static void wait_run(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_RUNS_WATCH, id_of_run(call), after_wait);
}

const hs_view hs_view_wait_run = {"wait_run", HS_ROLE_READ, "Get a run once it has ended",
                                  HS_PARAMS(HS_PARAM_RUN_ID), wait_run};

static void cancel_run(hs_view_call *call) {
    call->busy_status = 409; /* another daemon has the run, so trying again would not help */
    hs_view_ask(call, HS_METHOD_RUNS_CANCEL, id_of_run(call), hs_view_pass);
}

const hs_view hs_view_cancel_run = {"cancel_run", HS_ROLE_RUN, "Cancel a queued or running run",
                                    HS_PARAMS(HS_PARAM_RUN_ID), cancel_run};

static void list_events(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_RUNS_EVENTS, hs_view_pick(call->params, HS_NAMES("id=run_id", "after")),
                hs_view_pass);
}

const hs_view hs_view_list_events = {
    "list_events",
    HS_ROLE_READ,
    "Follow a run's events, the stored ones first",
    HS_PARAMS(HS_PARAM_RUN_ID, {"after", HS_PARAM_U64, "Only those after this event id", .max = INT64_MAX}),
    list_events,
};
