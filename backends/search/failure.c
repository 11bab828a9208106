/* SPDX-License-Identifier: Apache-2.0 */
/* Builds a failure's report and its bundle from an explained trial. */
#include "backends/search/failure.h"

#include <inttypes.h>

#include "backends/search/capture.h"
#include "backends/search/facts.h"
#include "backends/search/faults.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    STEPS_SHOWN_MAX = 10000
};

static const char *last_text(json_object *texts) {
    size_t count = hs_value_length(texts);
    return count > 0 ? hs_value_text(json_object_array_get_idx(texts, count - 1)) : NULL;
}

/* A sentence, with the mend, on something that the sandbox kept from an explained trial; or NULL. */
static char *find_obstacle(hs_run *run, json_object *detail) {
    const char *address = last_text(hs_get(detail, "refused_connections"));
    if (address)
        return hs_format("the sandbox refused a connection to %s; a trial has no network outside itself, so "
                         "start the server inside the test",
                         address);
    HS_AUTO_VALUE json_object *hidden = hs_run_ask_hidden(run, hs_get(detail, "missing_paths"));
    const char *path = last_text(hidden);
    if (!path)
        return NULL;
    return hs_format(
        "the sandbox hid %s, which exists; show it with --path, or with `paths` in hairspring.toml", path);
}

bool hs_failure_blame_sandbox(hs_run *run, const hs_trial_result *baseline) {
    HS_AUTO_FREE char *obstacle = find_obstacle(run, baseline->detail);
    if (!obstacle)
        return false;
    HS_AUTO_FREE char *last_words = hs_last_line(hs_get_text(baseline->detail, "stderr", ""));
    hs_run_set_inconclusive(run, "fails with no preemption (%s%s%.200s), but %s", baseline->message,
                            *last_words ? ": " : "", last_words, obstacle);
    return true;
}

/* The rows of one of detail's lists that have the right type, since any of it may be a lie. */
static json_object *copy_rows(json_object *detail, const char *key, json_type type) {
    json_object *rows = hs_new_array();
    HS_VALUE_FOREACH(row, hs_get(detail, key))
        if (json_object_is_type(row, type))
            hs_push(rows, json_object_get(row));
    return rows;
}

/* A choice that the detail does not describe is shown by its id, unless its steps are a story, in which one
 * step may stand for many choices. */
json_object *hs_failure_new_steps(const hs_trial_result *result) {
    HS_AUTO_VALUE json_object *described = copy_rows(result->detail, "steps", json_type_object);
    size_t choices = hs_get_bool(result->detail, "is_story") ? 0 : arrlenu(result->choices);
    size_t count = HS_MAX(hs_value_length(described), choices);
    json_object *steps = hs_new_array();
    for (size_t i = 0; i < HS_MIN(count, STEPS_SHOWN_MAX); i++) {
        json_object *step =
            hs_push(steps, json_object_get(json_object_array_get_idx(described, i)) ?: hs_new_object());
        hs_set_u64(step, "index", i);
        if (!hs_get_text(step, "action_id", NULL))
            hs_set_format(step, "action_id", "%016" PRIx64,
                          i < arrlenu(result->choices) ? result->choices[i].id : 0);
        if (!hs_get_text(step, "label", NULL))
            hs_set_format(step, "label", "action %s", hs_get_text(step, "action_id", ""));
        if (!hs_get_text(step, "state", NULL))
            hs_set_text(step, "state", "");
    }
    return steps;
}

static void add_note(json_object *failure, const char *note) {
    hs_push(hs_get(failure, "notes"), hs_new_text(note));
}

static void set_param(hs_bundle *bundle, const char *name, const char *format, uint64_t number) {
    HS_AUTO_FREE char *text = hs_format(format, number);
    hs_pairs_set(&bundle->params, name, text);
}

static void add_bundle(hs_run *run, const hs_finding *finding, json_object *failure) {
    const hs_target *target = run->job->target;
    const hs_trial_result *result = &finding->result;
    HS_CLEANUP(hs_bundle_freep)
    hs_bundle *bundle = hs_bundle_new(target->name, run->backend->ops->name, finding->seed);
    HS_APPEND(bundle->path, result->choices, arrlenu(result->choices));
    HS_VALUE_FOREACH(step, hs_get(failure, "steps"))
        arrput(bundle->steps, hs_strdup(hs_get_text(step, "label", "")));

    hs_pairs_set(&bundle->params, HS_PARAM_IDENTITY, result->identity);
    set_param(bundle, HS_PARAM_RULES, "%" PRIu64, run->backend->ops->rules_version);
    set_param(bundle, HS_PARAM_TRACE_HASH, "%016" PRIx64, result->trace_hash);
    if (finding->data_seed != finding->seed)
        set_param(bundle, HS_PARAM_DATA_SEED, "%" PRIu64, finding->data_seed);
    if (finding->start != 0)
        set_param(bundle, HS_PARAM_START, "%" PRIu64, finding->start);
    HS_AUTO_VALUE json_object *facts = hs_facts_gather(run, result->detail);
    hs_facts_record(facts, bundle);
    if (target->ad_hoc)
        hs_bundle_record_target(bundle, target, run->job->project);

    HS_AUTO_FREE char *text = hs_bundle_format(bundle);
    bool fits = strlen(text) <= HS_BUNDLE_BYTES_MAX;
    hs_set_text(failure, "bundle", fits ? text : NULL);
    hs_set_text(failure, "bundle_hash", fits ? hs_digest_bytes(text, strlen(text)).hex : NULL);
    if (!fits)
        add_note(failure,
                 "the trace or the command is too large for a bundle; the run's seed finds it again");
}

/* Not all of a program's choices are preemptions. */
static const char *noun_of(const hs_backend_ops *ops, const hs_choice *choices) {
    for (size_t i = 0; i < arrlenu(choices); i++)
        if (ops->has_baseline && choices[i].class != HS_CHOICE_SCHEDULE)
            return "choice";
    return ops->step_noun;
}

static void set_message(const hs_run *run, const hs_finding *finding, json_object *failure) {
    const char *message = finding->result.message[0] ? finding->result.message : finding->result.identity;
    size_t length = arrlenu(finding->result.choices);
    bool baseline = run->backend->ops->has_baseline && length == 0;
    hs_set_bool(failure, "baseline", baseline);
    if (baseline)
        hs_set_format(failure, "message", "fails with no %s: %s",
                      run->job->target->kind == HS_TARGET_CLUSTER ? "fault" : "preemption", message);
    else if (finding->shrinking == HS_SHRINKING_NOT_TRIED || !run->backend->ops->step_noun ||
             length >= finding->original_length)
        hs_set_text(failure, "message", message);
    else
        hs_set_format(failure, "message", "%s; shrunk from %zu to %zu %s%s", message,
                      finding->original_length, length, noun_of(run->backend->ops, finding->result.choices),
                      hs_plural(length));
}

static json_object *new_failure(hs_run *run, const hs_finding *finding) {
    const hs_trial_result *result = &finding->result;
    json_object *failure = hs_new_object();
    hs_set_text(failure, "target", run->job->target->name);
    hs_set_text(failure, "backend", run->backend->ops->name);
    set_message(run, finding, failure);
    hs_set(failure, "kind", hs_new_bytes(result->identity, strcspn(result->identity, ":")));
    hs_set_text(failure, "identity", result->identity);
    hs_set_seed(failure, finding->seed);
    hs_set_u64(failure, "original_len", finding->original_length);
    hs_set_u64(failure, "shrunk_len", arrlenu(result->choices));
    hs_set(failure, "steps", hs_failure_new_steps(result));
    hs_set(failure, "stack", json_object_get(hs_get_object(result->detail, "stack")));
    hs_set(failure, "threads", copy_rows(result->detail, "threads", json_type_object));
    hs_set(failure, "property", json_object_get(hs_get_object(result->detail, "property")));
    hs_set(failure, "history", json_object_get(hs_get_object(result->detail, "history")));
    hs_set(failure, "timeline", copy_rows(result->detail, "timeline", json_type_object));
    hs_faults_describe(result, failure);
    hs_set_text(failure, "stdout", hs_get_text(result->detail, "stdout", ""));
    hs_set_text(failure, "stderr", hs_get_text(result->detail, "stderr", ""));
    hs_set(failure, "notes", copy_rows(result->detail, "notes", json_type_string));
    hs_set_format(failure, "trace_hash", "%016" PRIx64, result->trace_hash);
    if (finding->shrinking == HS_SHRINKING_CUT_SHORT)
        add_note(failure, "shrinking was cut short, so a shorter trace may exist");
    if (arrlenu(result->choices) > STEPS_SHOWN_MAX)
        add_note(failure, "the trace is too long to list in full");
    add_bundle(run, finding, failure);
    return failure;
}

json_object *hs_failure_report(hs_run *run, const hs_finding *finding) {
    HS_AUTO_FREE char *obstacle = find_obstacle(run, finding->result.detail);
    if (obstacle)
        hs_run_warn(run, "this may be the cause: %s", obstacle);
    json_object *failure = new_failure(run, finding);
    if (hs_get(run->outcome, "failure") && hs_get(run->outcome, "more_failures"))
        hs_push(hs_get(run->outcome, "more_failures"), failure);
    else
        hs_run_set_failed(run, failure);
    return failure;
}

void hs_failure_store(hs_run *run, const hs_finding *finding) {
    json_object *failure = new_failure(run, finding);
    if (finding->shrinking == HS_SHRINKING_NOT_TRIED)
        add_note(failure, "it is not shrunk; a sweep of its seed alone shrinks it");
    hs_run_send_failure(run, failure);
}
