/* SPDX-License-Identifier: Apache-2.0 */
/* Views of a run's stored trials. */
#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"
#include "protocol/base/text.h"

enum {
    ROWS_DEFAULT = 100,
    FAILING_SHOWN_MAX = 8,
};

static void add_failing(json_object *trial, json_object *failing) {
    json_object *indexes = hs_set(trial, "failing_idx", hs_new_array());
    json_object *ids = hs_set(hs_get(trial, "guest"), "failing_ids", hs_new_array());
    hs_set_u64(trial, "failing_count", hs_value_length(failing));
    HS_VALUE_FOREACH(property, failing) {
        if (property_index == FAILING_SHOWN_MAX)
            break;
        hs_push(indexes, json_object_get(hs_get(property, "idx")));
        hs_push(ids, json_object_get(hs_get(property, "id")));
    }
}

/* What the Rust Hairspring records and cannot happen here is false. */
static json_object *new_trial(json_object *row) {
    json_object *trial = hs_view_pick(
        row, HS_NAMES("seq", "seed=seed_text", "verdict=class", "class", "steps", "unrated_reason=reason",
                      "behaviour_hash=trace_hash", "schedule_fp=schedule_hash", "work_ops=work", "degraded",
                      "report_missing", "perturbing", "exit_code", "signal", "syscalls", "elapsed_ms"));
    hs_set(trial, "guest", hs_view_pick(row, HS_NAMES("reason=message", "identity")));
    add_failing(trial, hs_get(row, "failing"));
    const char *reason = hs_get_text(row, "reason", NULL);
    bool is_rated = !reason && !hs_get_bool(row, "degraded") && !hs_get_bool(row, "report_missing");
    hs_set_bool(trial, "rated", is_rated);
    hs_set_bool(trial, "claimable",
                is_rated && !hs_get_bool(row, "perturbing") && !hs_get_bool(row, "unverified"));
    hs_set_bool(trial, "timed_out", hs_text_is(reason, "timeout"));
    hs_set_bool(trial, "has_detail", hs_get(row, "message"));
    hs_set_bool(trial, "worker_trusted", !hs_get_bool(row, "unverified"));
    hs_set_bool(trial, "kept", true);
    hs_set_u64(trial, "attempt", 1);
    for (const char *const *name = HS_NAMES("digest_unreadable", "digest_capped", "has_output"); *name;
         name++)
        hs_set_bool(trial, *name, false);
    return trial;
}

/* Output is kept only with a stored failure. */
static json_object *failure_of(json_object *found, json_object *trial) {
    json_object *outcome = hs_get(found, "outcome"), *first = hs_get(outcome, "failure");
    uint64_t seed = hs_get_u64(trial, "seed", 0);
    HS_VALUE_FOREACH(failure, hs_get(outcome, "more_failures"))
        if (hs_get_u64(failure, "seed", 0) == seed)
            return failure;
    return hs_get_u64(first, "seed", 0) == seed ? first : NULL;
}

static json_object *streams_of(json_object *failure) {
    json_object *streams = hs_new_array();
    for (const char *const *name = HS_NAMES("stdout", "stderr"); *name; name++)
        if (json_object_get_string_len(hs_get(failure, *name)) > 0)
            hs_push(streams, hs_new_text(*name));
    return streams;
}

static void tell_trials(hs_view_call *call, json_object *found) {
    HS_VALUE_FOREACH(trial, hs_get(call->kept, "trials")) {
        HS_AUTO_VALUE json_object *streams = streams_of(failure_of(found, trial));
        hs_set_bool(trial, "has_output", hs_value_length(streams) > 0);
    }
    hs_view_reply(call, HS_TAKE(call->kept));
}

static void ask_for_run(hs_view_call *call, hs_view_step *next) {
    hs_view_ask(call, HS_METHOD_RUNS_GET, hs_view_pick(call->params, HS_NAMES("id=run_id")), next);
}

static void keep_trials(hs_view_call *call, json_object *page) {
    json_object *reply = call->kept =
        hs_view_run_reply(call, page, HS_NAMES("next_cursor", "scanned_trials"));
    json_object *trials = hs_set(reply, "trials", hs_new_array());
    hs_set_text(reply, "guest_note", HS_GUEST_NOTE);
    bool has_violation = false;
    HS_VALUE_FOREACH(row, hs_get(page, "trials")) {
        hs_push(trials, new_trial(row));
        has_violation |= hs_text_is(hs_get_text(row, "verdict", NULL), "violation");
    }
    if (has_violation)
        ask_for_run(call, tell_trials);
    else
        tell_trials(call, NULL);
}

static void list_trials(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_TRIALS_LIST,
                hs_view_pick_page(call, ROWS_DEFAULT,
                                  HS_NAMES("run=run_id", "verdict", "fails", "hits", "misses", "degraded",
                                           "perturbing", "schedule_hash=fp", "seed")),
                keep_trials);
}

const hs_view hs_view_list_trials = {
    "list_trials",
    HS_ROLE_READ,
    "List a run's stored trials: all of a sweep's, and a few of a search's",
    HS_PARAMS(
        HS_PARAM_RUN_ID,
        {"verdict", HS_PARAM_TEXT, "Only those with this verdict", .choices = hs_trial_verdicts},
        {"fails", HS_PARAM_U64, "Only those in which the property with this idx failed"},
        {"hits", HS_PARAM_U64, "Only those that evaluated the property with this idx"},
        {"misses", HS_PARAM_U64, "Only the rated ones that did not evaluate the property with this idx"},
        {"degraded", HS_PARAM_BOOL, "Only those that had, or had not, a bad event"},
        {"perturbing", HS_PARAM_BOOL, "Only those that wrote, or did not write, a line at each evaluation"},
        {"fp", HS_PARAM_TEXT, "Only those with this schedule_fp"},
        {"seed", HS_PARAM_U64, "Only the one with this seed"}, HS_PARAM_PAGE(HS_PAGE_ROWS_MAX)),
    list_trials,
};

static void tell_output(hs_view_call *call, json_object *found) {
    const char *stream = hs_get_text(call->params, "stream", "");
    json_object *text = hs_get(failure_of(found, call->kept), stream);
    if (json_object_get_string_len(text) == 0) {
        hs_view_refuse(call, 404, "not_found", "no %s was kept for that trial", stream);
        return;
    }
    HS_AUTO_FREE char *clean =
        hs_text_clean(json_object_get_string(text), (size_t)json_object_get_string_len(text), HS_TEXT_BLOCK);
    json_object *reply = hs_new_object();
    hs_set_text(reply, "text", clean);
    hs_view_reply(call, reply);
}

static void tell_trial(hs_view_call *call, json_object *found) {
    json_object *reply = hs_view_run_reply(call, NULL, HS_NAMES(NULL));
    json_object *trial = hs_set(reply, "trial", HS_TAKE(call->kept));
    json_object *streams = hs_set(reply, "output_streams", streams_of(failure_of(found, trial)));
    hs_set_bool(trial, "has_output", hs_value_length(streams) > 0);
    hs_set(hs_set(reply, "guest", hs_view_pick(hs_get(trial, "guest"), HS_NAMES("detail=reason"))),
           "schedule", NULL);
    json_object *omitted = hs_set(reply, "output_omitted_bytes", hs_new_object());
    hs_set(omitted, "stdout", NULL);
    hs_set(omitted, "stderr", NULL);
    hs_set_text(reply, "guest_note", HS_GUEST_NOTE);
    hs_view_reply(call, reply);
}

static void keep_trial(hs_view_call *call, json_object *page) {
    json_object *rows = hs_get(page, "trials");
    if (hs_value_length(rows) == 0) {
        hs_view_refuse(call, 404, "not_found", "that run has no such stored trial");
        return;
    }
    call->kept = new_trial(json_object_array_get_idx(rows, 0));
    ask_for_run(call, hs_get(call->params, "stream") ? tell_output : tell_trial);
}

static void get_trial(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_TRIALS_LIST, hs_view_pick(call->params, HS_NAMES("run=run_id", "seq")),
                keep_trial);
}

const hs_view hs_view_get_trial = {"get_trial", HS_ROLE_READ, "Get one stored trial",
                                   HS_PARAMS(HS_PARAM_RUN_ID, HS_PARAM_SEQ), get_trial};

const hs_view hs_view_get_output = {
    "get_output",
    HS_ROLE_READ,
    "Get the output of the failure that a trial was shrunk to",
    HS_PARAMS(HS_PARAM_RUN_ID, HS_PARAM_SEQ,
              {"stream", HS_PARAM_TEXT, "Which output", .required = true,
               .choices = HS_CHOICES("stdout", "stderr")}),
    get_trial,
};

static void tell_strip(hs_view_call *call, json_object *strip) {
    static const char *const codes[][2] = {{"p", "pass"},     {"v", "violation"}, {"i", "inconclusive"},
                                           {"u", "unusable"}, {"x", "infra"},     {"e", "excluded"}};
    json_object *reply = hs_view_run_reply(call, strip, HS_NAMES("first_seq", "codes", "next_cursor"));
    hs_set_u64(reply, "scanned_trials", strlen(hs_get_text(strip, "codes", "")));
    json_object *legend = hs_set(reply, "legend", hs_new_array());
    for (size_t i = 0; i < HS_COUNT(codes); i++) {
        json_object *entry = hs_push(legend, hs_new_object());
        hs_set_text(entry, "code", codes[i][0]);
        hs_set_text(entry, "name", codes[i][1]);
    }
    hs_view_reply(call, reply);
}

static void get_strip(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_TRIALS_STRIP,
                hs_view_pick_page(call, HS_STRIP_TRIALS_MAX, HS_NAMES("run=run_id")), tell_strip);
}

const hs_view hs_view_get_strip = {"get_strip", HS_ROLE_READ,
                                   "Get a letter for the verdict of each stored trial",
                                   HS_PARAMS(HS_PARAM_RUN_ID, HS_PARAM_PAGE(HS_STRIP_TRIALS_MAX)), get_strip};

static void tell_coverage(hs_view_call *call, json_object *coverage) {
    hs_view_reply(call, hs_view_run_reply(call, coverage, HS_NAMES("trials", "downsampled", "points")));
}

static void get_coverage(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_TRIALS_COVERAGE, hs_view_pick(call->params, HS_NAMES("run=run_id")),
                tell_coverage);
}

const hs_view hs_view_get_coverage = {"get_coverage", HS_ROLE_READ,
                                      "Count the schedules and properties seen up to each stored trial",
                                      HS_PARAMS(HS_PARAM_RUN_ID), get_coverage};
