/* SPDX-License-Identifier: Apache-2.0 */
/* Jepsen's lines of process, type, function, value and perhaps an error: alone, as in history.txt, or after
 * the name of their logger and among other messages, as in jepsen.log. */
#include "backends/history/read/fields.h"
#include "backends/history/read/notations.h"
#include "protocol/base/text.h"

enum {
    JEPSEN_BYTES = sizeof "jepsen" - 1
};

static const char *skip_spaces(const char *at) {
    while (*at == ' ' || *at == '\t' || *at == '\r')
        at++;
    return at;
}

static bool is_line_end(const char *at) {
    return *at == '\n' || !*at;
}

static bool is_of_nemesis(const char *at) {
    return *at == ':' && hs_text_after(at, ":nemesis");
}

/* A log's line may start with a number too, but no keyword follows that. */
static bool is_event(const char *at) {
    const char *after = at;
    while (hs_is_digit(*after))
        after++;
    return is_of_nemesis(at) || (after > at && skip_spaces(after) > after && *skip_spaces(after) == ':');
}

/* Its process may be malformed, and skipping it could hide the very read that is wrong. */
static bool has_a_clients_type(const char *at) {
    const char *type = skip_spaces(at + strcspn(at, " \t\n"));
    const char *rest = hs_text_after(type, ":invoke") ?: hs_text_after(type, ":ok");
    return rest && skip_spaces(rest) > rest && !is_of_nemesis(at);
}

static inline bool starts_with(const char *at, const char *end, const char *word) {
    return (size_t)(end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
}

static const char *after_logger(const char *at, const char *end) {
    if (starts_with(at, end, "jepsen.util"))
        return at + strlen("jepsen.util");
    return starts_with(at, end, "jepsen.print") ? at + strlen("jepsen.print") : NULL;
}

/* What follows the name of the logger of operations, or NULL. */
static const char *find_message(const char *line, const char *end) {
    for (const char *dot = line; (dot = memchr(dot, '.', (size_t)(end - dot))); dot++) {
        const char *rest = dot - line < JEPSEN_BYTES ? NULL : after_logger(dot - JEPSEN_BYTES, end);
        if (!rest || (*rest != ' ' && *rest != '\t' && *rest != ':'))
            continue;
        rest = skip_spaces(rest + (*rest == ':'));
        return skip_spaces(rest + (*rest == '-'));
    }
    return NULL;
}

/* A value may run over several lines, but a fault in a later one is more likely this one's. */
static bool read_column(hs_scan *scan, const char *end, hs_event_fields *fields, hs_event_field field) {
    scan->at = skip_spaces(scan->at);
    if (is_line_end(scan->at))
        return hs_scan_expected(scan, "a process, a type, a function and a value");
    if (hs_edn_value(scan, &fields->values[field]))
        return true;
    return scan->fault > end && hs_scan_fail(scan, fields->place, "the value is not closed on its line");
}

static bool read_event(hs_scan *scan, const char *end) {
    hs_event_fields fields = {.place = scan->at};
    for (hs_event_field field = HS_FIELD_PROCESS; field <= HS_FIELD_VALUE; field++)
        if (!read_column(scan, end, &fields, field))
            return false;
    /* Unless it can be an error, more text is the rest of a value that is not EDN. */
    hs_datum type = fields.values[HS_FIELD_TYPE];
    if (!is_line_end(skip_spaces(scan->at)) && *scan->at != '\t' &&
        !hs_datum_is(scan->history, type, "fail") && !hs_datum_is(scan->history, type, "info"))
        return hs_scan_expected(scan, "the end of the line after the value");
    return hs_event_fields_record(scan, &fields);
}

static void next_line(hs_scan *scan) {
    const char *end = is_line_end(scan->at) ? scan->at : strchrnul(scan->at, '\n');
    scan->at = skip_spaces(end + (*end == '\n'));
}

/* An error is printed as it is, so it may have more lines. */
static bool read_bare_lines(hs_scan *scan) {
    for (bool is_in_error = false; *scan->at; next_line(scan)) {
        if (is_line_end(scan->at) || (is_in_error && !is_event(scan->at) && !has_a_clients_type(scan->at)))
            continue;
        if (!is_of_nemesis(scan->at) && !read_event(scan, strchrnul(scan->at, '\n')))
            return false;
        is_in_error = !is_line_end(skip_spaces(scan->at));
    }
    return true;
}

static bool read_logged_lines(hs_scan *scan) {
    const char *first = scan->at;
    bool has_nemesis = false;
    for (; *scan->at; next_line(scan)) {
        const char *end = strchrnul(scan->at, '\n'), *message = find_message(scan->at, end);
        bool is_clients = message && (hs_is_digit(*message) || has_a_clients_type(message));
        has_nemesis |= message && is_of_nemesis(message);
        scan->at = is_clients ? message : end;
        if (is_clients && !read_event(scan, end))
            return false;
    }
    if (scan->events || has_nemesis)
        return true;
    scan->at = first;
    return hs_scan_expected(scan, "a history in EDN or JSON, or a log with Jepsen's operations");
}

bool hs_log_events(hs_scan *scan) {
    return is_event(scan->at) ? read_bare_lines(scan) : read_logged_lines(scan);
}
