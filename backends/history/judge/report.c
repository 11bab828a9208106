/* SPDX-License-Identifier: Apache-2.0 */
/* Every list and text is bounded, so a report is small whatever its history's size. */
#include "backends/history/judge/report.h"

#include "protocol/base/alloc.h"
#include "protocol/base/text.h"
#include "protocol/job/history.h"

enum {
    DATUM_BYTES = 200,
    OPERATIONS_MAX = 200,
    OPERATIONS_AFTER_CULPRIT = 50, /* where there are too many */
    RESULTS_MAX = 32,
    ELEMENTS_MAX = 100,
    STALE_ELEMENTS_MAX = 8,
    QUANTILES = 5,
};

static const char *const verdicts[] = {"valid", "invalid", "error", "unknown"};
static const char *const outcomes[] = {"open", "ok", "fail", "info"};

static json_object *new_clean(const char *text) {
    HS_AUTO_FREE char *clean = hs_text_line(text);
    return hs_new_text(clean);
}

static json_object *new_datum(const hs_history *history, hs_datum datum) {
    char text[DATUM_BYTES];
    return new_clean(hs_datum_format(history, datum, text, sizeof text));
}

static void set_datum(json_object *object, const char *key, const hs_history *history, hs_datum datum) {
    if (datum)
        hs_set(object, key, new_datum(history, datum));
}

static bool is_read(const hs_history *history, const hs_history_op *operation) {
    static const char *const names[] = {"read", "get", "dequeue"};
    for (size_t i = 0; i < HS_COUNT(names); i++)
        if (hs_datum_is(history, operation->function, names[i]))
            return true;
    return false;
}

/* Jepsen repeats a write's argument in its completion, and Knossos a read's result in its invocation. */
static void set_values(json_object *row, const hs_history *history, const hs_history_op *operation) {
    bool repeats = operation->argument == operation->result;
    bool has_result = operation->outcome == HS_HISTORY_OK &&
                      (is_read(history, operation) || (operation->result && !repeats));
    if (!has_result || !repeats)
        set_datum(row, "argument", history, operation->argument);
    if (has_result)
        hs_set(row, "result", new_datum(history, operation->result));
}

static json_object *new_operation(const hs_history *history, uint32_t index) {
    const hs_history_op *operation = hs_history_operation(history, index);
    char function[DATUM_BYTES];
    hs_text_copy(function, sizeof function, hs_datum_text(history, operation->function, NULL));
    json_object *row = hs_new_object();
    hs_set_u64(row, "index", index);
    hs_set(row, "process", hs_allocated(json_object_new_int64(operation->process)));
    hs_set_text(row, "type", outcomes[operation->outcome]);
    hs_set(row, "f", new_clean(function));
    set_datum(row, "key", history, operation->key);
    set_values(row, history, operation);
    hs_set_u64(row, "line", operation->invoked.line);
    hs_set_u64(row, "invoked", operation->invoked.position);
    if (operation->outcome != HS_HISTORY_INVOKE) {
        hs_set_u64(row, "completed", operation->completed.position);
        hs_set_u64(row, "completed_line", operation->completed.line);
    }
    return row;
}

static void set_operations(json_object *object, const hs_history *history,
                           const hs_history_explanation *explanation) {
    const uint32_t *all = explanation->operations;
    size_t count = explanation->operation_count;
    size_t culprit = HS_FIRST_INDEX(i, count, all[i] >= explanation->culprit);
    size_t end = HS_MIN(count, HS_MAX(culprit + OPERATIONS_AFTER_CULPRIT, OPERATIONS_MAX));
    size_t first = end - HS_MIN(end, OPERATIONS_MAX);
    json_object *rows = hs_set(object, "operations", hs_new_array());
    for (size_t i = first; i < end; i++)
        hs_push(rows, new_operation(history, all[i]));
    hs_set_u64(object, "operations_omitted", count - (end - first));

    json_object *order = hs_set(object, "order", hs_new_array());
    for (size_t i = 0; i < explanation->order_count && end > first; i++)
        if (explanation->order[i] >= all[first] && explanation->order[i] <= all[end - 1])
            hs_push(order, hs_allocated(json_object_new_uint64(explanation->order[i])));
}

static json_object *new_explanation(const hs_history *history, const hs_history_explanation *explanation) {
    json_object *object = hs_new_object();
    set_operations(object, history, explanation);
    hs_set_u64(object, "culprit", explanation->culprit);
    json_object *results = hs_set(object, "could_return", hs_new_array());
    for (size_t i = 0; i < HS_MIN(explanation->could_return_count, RESULTS_MAX); i++)
        hs_push(results, new_datum(history, explanation->could_return[i]));
    hs_set_u64(object, "could_return_omitted", explanation->could_return_count - hs_value_length(results));
    hs_set_bool(object, "complete", explanation->complete);
    return object;
}

static void set_line(json_object *row, const char *key, const hs_history *history, uint32_t index) {
    const hs_history_op *operation = hs_history_operation(history, index);
    if (operation)
        hs_set_u64(row, key, operation->invoked.line);
}

static void set_elements(json_object *object, const char *name, const hs_history *history,
                         const hs_set_full_element *elements, size_t count) {
    HS_AUTO_FREE char *count_name = hs_format("%s_count", name);
    hs_set_u64(object, count_name, count);
    json_object *rows = hs_set(object, name, hs_new_array());
    for (size_t i = 0; i < HS_MIN(count, hs_text_is(name, "stale") ? STALE_ELEMENTS_MAX : ELEMENTS_MAX);
         i++) {
        json_object *row = hs_push(rows, hs_new_object());
        hs_set(row, "element", new_datum(history, elements[i].element));
        set_datum(row, "key", history, elements[i].key);
        set_line(row, "add_line", history, elements[i].add);
        if (hs_text_is(name, "never_read"))
            continue;
        set_line(row, "read_line", history, elements[i].read);
        if (hs_text_is(name, "duplicated"))
            hs_set_u64(row, "copies", elements[i].copies);
        else
            hs_set_u64(row, "latency_ms", elements[i].latency_ms);
    }
}

static json_object *new_quantiles(const uint64_t latencies_ms[QUANTILES]) {
    static const char *const names[QUANTILES] = {"min", "p50", "p95", "p99", "max"};
    json_object *quantiles = hs_new_object();
    for (size_t i = 0; i < QUANTILES; i++)
        hs_set_u64(quantiles, names[i], latencies_ms[i]);
    return quantiles;
}

static json_object *new_set_full(const hs_history *history, const hs_set_full_report *set) {
    json_object *object = hs_new_object();
    hs_set_u64(object, "attempt_count", set->attempt_count);
    hs_set_u64(object, "stable_count", set->stable_count);
    set_elements(object, "lost", history, set->lost, set->lost_count);
    set_elements(object, "never_read", history, set->never_read, set->never_read_count);
    set_elements(object, "stale", history, set->stale, set->stale_count);
    set_elements(object, "duplicated", history, set->duplicated, set->duplicated_count);
    hs_set(object, "stable_latency_ms", set->stable_count ? new_quantiles(set->stable_latency_ms) : NULL);
    hs_set(object, "lost_latency_ms", set->lost_count ? new_quantiles(set->lost_latency_ms) : NULL);
    return object;
}

json_object *hs_judge_report(json_object *rules, const hs_history *history, const hs_history_result *result) {
    json_object *report = hs_history_new_report(rules, verdicts[result->verdict],
                                                *result->reason ? result->reason : NULL, result->message);
    hs_set_u64(report, "operation_count", hs_history_count(history));
    hs_set_u64(report, "key_count", result->key_count);
    hs_set_u64(report, "steps", result->steps);
    set_datum(report, "key", history, result->key);
    if (result->explanation)
        hs_set(report, "explanation", new_explanation(history, result->explanation));
    if (result->set_full)
        hs_set(report, "set_full", new_set_full(history, result->set_full));
    return report;
}
