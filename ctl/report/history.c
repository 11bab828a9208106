/* SPDX-License-Identifier: Apache-2.0 */
/* Prints a verdict, and the operations that show it as a small timeline. */
#include "ctl/report/history.h"

#include <inttypes.h>

#include "ctl/report/words.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    OPERATIONS_MAX = 24,
    OPERATIONS_AFTER_CULPRIT = 6, /* where there are too many */
    ELEMENTS_MAX = 8,
};

static const struct verdict {
    const char *name, *title;
    hs_style style;
    hs_exit code;
} verdicts[] = {
    {"valid", "VALID", HS_GOOD, HS_EXIT_FINE},
    {"invalid", "INVALID", HS_BAD, HS_EXIT_FAILURE},
    {"unknown", "UNKNOWN", HS_CAUTION, HS_EXIT_INCONCLUSIVE},
    {"error", "ERROR", HS_BAD, HS_EXIT_ERROR},
};

static const struct verdict *verdict_of(json_object *report) {
    size_t i = 0;
    while (i + 1 < HS_COUNT(verdicts) && !hs_text_is(verdicts[i].name, hs_get_text(report, "verdict", NULL)))
        i++;
    return &verdicts[i];
}

hs_exit hs_history_exit(json_object *report) {
    return verdict_of(report)->code;
}

/* The operations that are printed. */
typedef struct drawing {
    json_object **operations; /* an array */
    uint64_t *moments;        /* an array: the positions of their events */
    int process_columns, line_columns;
} drawing;

static void drawing_done(drawing *self) {
    arrfree(self->operations);
    arrfree(self->moments);
}

static bool has_ended(json_object *operation) {
    const char *type = hs_get_text(operation, "type", "");
    return hs_text_is(type, "ok") || hs_text_is(type, "fail");
}

static uint64_t end_of(json_object *operation) {
    return has_ended(operation) ? hs_get_u64(operation, "completed", 0) : UINT64_MAX;
}

static const char *spell(json_object *operation, const char *key) {
    return json_object_get_string(hs_get(operation, key)) ?: "?";
}

/* "7", or "7-9" from its invocation to its completion. */
static hs_phrase lines_of(json_object *operation) {
    uint64_t first = hs_get_u64(operation, "line", 0), last = hs_get_u64(operation, "completed_line", first);
    hs_phrase lines;
    snprintf(lines.text, sizeof lines.text, last == first ? "%" PRIu64 : "%" PRIu64 "-%" PRIu64, first, last);
    return lines;
}

static void add_operation(drawing *self, json_object *operation) {
    arrput(self->operations, operation);
    arrput(self->moments, hs_get_u64(operation, "invoked", 0));
    if (has_ended(operation))
        arrput(self->moments, end_of(operation));
    self->process_columns = HS_MAX(self->process_columns, (int)strlen(spell(operation, "process")));
    self->line_columns = HS_MAX(self->line_columns, (int)strlen(lines_of(operation).text));
}

static size_t column_of(const drawing *self, uint64_t position) {
    size_t column = 0;
    HS_FOREACH(moment, self->moments)
        column += *moment < position;
    return column;
}

/* Two columns for each moment, while that fits in a line. */
static void print_bar(hs_printer *out, const drawing *self, json_object *operation, hs_style style) {
    size_t scale = arrlenu(self->moments) <= OPERATIONS_MAX ? 2 : 1, width = scale * arrlenu(self->moments);
    size_t start = scale * column_of(self, hs_get_u64(operation, "invoked", 0));
    size_t end = HS_MIN(scale * column_of(self, end_of(operation)), width - !!has_ended(operation));
    char bar[2 * OPERATIONS_MAX + 2];
    memset(bar, ' ', width + 1);
    for (size_t i = start; i <= end; i++)
        bar[i] = has_ended(operation) ? '-' : '.';
    bar[start] = '|';
    bar[end] = has_ended(operation) ? '|' : '>';
    hs_print(out, style, "%.*s", (int)width + 1, bar);
}

static void print_words(hs_printer *out, json_object *operation, hs_style style) {
    const char *key = hs_get_text(operation, "key", NULL), *result = hs_get_text(operation, "result", NULL);
    const char *argument = hs_get_text(operation, "argument", NULL);
    hs_print(out, style, " %s%s%s%s%s%s%s", hs_get_text(operation, "f", "?"), key ? " " : "", key ?: "",
             argument ? " " : "", argument ?: "", result ? " -> " : "", result ?: "");
    if (!hs_text_is(hs_get_text(operation, "type", ""), "ok"))
        hs_print(out, HS_DIM, " (%s)", has_ended(operation) ? "failed" : "outcome unknown");
}

static bool is_culprit(json_object *explanation, json_object *operation) {
    return json_object_equal(hs_get(operation, "index"), hs_get(explanation, "culprit"));
}

static void choose_operations(drawing *self, json_object *explanation) {
    json_object *operations = hs_get(explanation, "operations");
    size_t end = OPERATIONS_MAX;
    HS_VALUE_FOREACH(operation, operations)
        if (is_culprit(explanation, operation))
            end = HS_MAX(end, operation_index + OPERATIONS_AFTER_CULPRIT);
    end = HS_MIN(end, hs_value_length(operations));
    for (size_t i = end - HS_MIN(end, OPERATIONS_MAX); i < end; i++)
        add_operation(self, json_object_array_get_idx(operations, i));
}

static void print_explanation(hs_printer *out, json_object *report, json_object *explanation) {
    HS_CLEANUP(drawing_done) drawing self = {0};
    choose_operations(&self, explanation);
    uint64_t count =
        hs_value_length(hs_get(explanation, "operations")) + hs_get_u64(explanation, "operations_omitted", 0);
    hs_print_line(out, HS_PLAIN, "  shown by %" PRIu64 " of its %s%s:", count,
                  hs_counted(hs_get_u64(report, "operation_count", 0), "operation").text,
                  hs_get_bool(explanation, "complete") ? "" : " (shrinking was cut short)");
    HS_FOREACH(operation, self.operations) {
        bool blamed = is_culprit(explanation, *operation);
        hs_print(out, HS_DIM, "    line %-*s  process %-*s  ", self.line_columns, lines_of(*operation).text,
                 self.process_columns, spell(*operation, "process"));
        print_bar(out, &self, *operation, blamed ? HS_BAD : HS_PLAIN);
        print_words(out, *operation, blamed ? HS_BAD : HS_PLAIN);
        hs_print_line(out, HS_BAD, "%s", blamed ? "  <- cannot be placed" : "");
    }
    if (count > arrlenu(self.operations))
        hs_print_line(out, HS_DIM, "    and %" PRIu64 " more", count - arrlenu(self.operations));
}

static void print_elements(hs_printer *out, json_object *set, const char *name, uint64_t count) {
    if (count == 0)
        return;
    hs_print(out, HS_PLAIN, "  %s:", name);
    HS_VALUE_FOREACH(element, hs_get(set, name)) {
        if (element_index == ELEMENTS_MAX)
            break;
        const char *key = hs_get_text(element, "key", NULL);
        hs_print(out, HS_PLAIN, "%s %s%s%s", element_index > 0 ? "," : "",
                 hs_get_text(element, "element", "?"), key ? " of " : "", key ?: "");
    }
    if (count > ELEMENTS_MAX)
        hs_print(out, HS_PLAIN, " and %" PRIu64 " more", count - ELEMENTS_MAX);
    hs_print_end(out);
}

static void print_latencies(hs_printer *out, const char *name, json_object *quantiles) {
    if (quantiles)
        hs_print_line(out, HS_PLAIN, "  %s latency in ms: min %s, p50 %s, p95 %s, p99 %s, max %s", name,
                      spell(quantiles, "min"), spell(quantiles, "p50"), spell(quantiles, "p95"),
                      spell(quantiles, "p99"), spell(quantiles, "max"));
}

static void print_set(hs_printer *out, json_object *set) {
    hs_print_line(out, HS_PLAIN,
                  "  elements: %s attempted, %s stable, %s lost, %s never read, %s stale, %s duplicated",
                  spell(set, "attempt_count"), spell(set, "stable_count"), spell(set, "lost_count"),
                  spell(set, "never_read_count"), spell(set, "stale_count"), spell(set, "duplicated_count"));
    print_elements(out, set, "lost", hs_get_u64(set, "lost_count", 0));
    print_elements(out, set, "duplicated", hs_get_u64(set, "duplicated_count", 0));
    print_elements(out, set, "stale", hs_get_u64(set, "stale_count", 0));
    print_latencies(out, "stable", hs_get(set, "stable_latency_ms"));
    print_latencies(out, "lost", hs_get(set, "lost_latency_ms"));
}

void hs_report_history_evidence(hs_printer *out, json_object *report) {
    if (hs_get(report, "set_full"))
        print_set(out, hs_get(report, "set_full"));
    if (hs_get(report, "explanation"))
        print_explanation(out, report, hs_get(report, "explanation"));
}

void hs_report_history(hs_printer *out, json_object *report) {
    const struct verdict *verdict = verdict_of(report);
    const char *name = hs_get_text(report, "name", "?"), *message = hs_get_text(report, "message", "");
    if (hs_text_is(name, "-"))
        name = "standard input";
    if (verdict->code == HS_EXIT_ERROR) {
        hs_print_error(out, "%s: %s", name, message);
        return;
    }
    hs_print(out, verdict->style, "%s", verdict->title);
    hs_print_line(out, HS_PLAIN, " %s: %s", name, message);
    hs_report_history_evidence(out, report);
}

void hs_report_history_counts(hs_printer *out, json_object *reports) {
    if (hs_value_length(reports) < 2)
        return;
    size_t counts[HS_COUNT(verdicts)] = {0};
    HS_VALUE_FOREACH(report, reports)
        counts[verdict_of(report) - verdicts]++;
    hs_print_line(out, HS_BOLD, "%zu histories: %zu valid, %zu invalid, %zu unknown, %s",
                  hs_value_length(reports), counts[0], counts[1], counts[2],
                  hs_counted(counts[3], "error").text);
}

void hs_report_histories(hs_printer *out, json_object *reports) {
    HS_VALUE_FOREACH(report, reports)
        hs_report_history(out, report);
    hs_report_history_counts(out, reports);
}
