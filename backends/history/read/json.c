/* SPDX-License-Identifier: Apache-2.0 */
/* JSON and JSON Lines. json-c would build a tree for each event, and could not say on which line it is. */
#include "backends/history/read/fields.h"
#include "backends/history/read/notations.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

static void skip_blanks(hs_scan *scan) {
    while (*scan->at == ' ' || *scan->at == '\n' || *scan->at == '\r' || *scan->at == '\t')
        scan->at++;
}

/* 1 at a collection's next item, 0 once past its end, and -1 on an error. */
static int next_item(hs_scan *scan, const char *opening) {
    bool is_first = scan->at == opening + 1, is_array = *opening == '[';
    skip_blanks(scan);
    if (*scan->at == (is_array ? ']' : '}')) {
        scan->at++;
        return 0;
    }
    if (!*scan->at)
        return hs_scan_unclosed(scan, opening) - 1;
    if (!is_first && *scan->at != ',')
        return hs_scan_expected(scan, is_array ? "a comma or ]" : "a comma or }") - 1;
    scan->at += !is_first;
    skip_blanks(scan);
    return 1;
}

/* Passes the colon too. */
static bool read_name(hs_scan *scan, const char **ret, size_t *ret_length) {
    if (*scan->at != '"')
        return hs_scan_expected(scan, "a name in double quotes");
    if (!hs_scan_text(scan, ret, ret_length))
        return false;
    skip_blanks(scan);
    if (*scan->at != ':')
        return hs_scan_expected(scan, "a colon");
    scan->at++;
    skip_blanks(scan);
    return true;
}

static bool read_value(hs_scan *scan, hs_datum *ret);

static bool read_item(hs_scan *scan, bool has_name) {
    const char *name = "";
    size_t length = 0;
    hs_datum value = HS_NIL;
    if (has_name && !read_name(scan, &name, &length))
        return false;
    if (has_name)
        arrput(scan->items, hs_datum_string(scan->history, name, length));
    if (!read_value(scan, &value))
        return false;
    arrput(scan->items, value);
    return true;
}

static bool read_collection(hs_scan *scan, hs_datum_kind kind, hs_datum *ret) {
    if (!hs_scan_descend(scan))
        return false;
    const char *opening = scan->at++;
    size_t first = arrlenu(scan->items);
    while (next_item(scan, opening) > 0 && read_item(scan, kind == HS_DATUM_MAP))
        continue;
    return !scan->fault && hs_scan_collect(scan, opening, kind, first, ret);
}

static bool read_literal(hs_scan *scan, hs_datum *ret) {
    static const char *const words[] = {[HS_NIL] = "null", [HS_FALSE] = "false", [HS_TRUE] = "true"};
    for (*ret = 0; *ret < HS_COUNT(words); ++*ret) {
        const char *rest = hs_text_after(scan->at, words[*ret]);
        if (rest) {
            scan->at = rest;
            return true;
        }
    }
    return hs_scan_expected(scan, "a value");
}

static bool read_value(hs_scan *scan, hs_datum *ret) {
    char first = *scan->at;
    if (first == '"')
        return hs_scan_string(scan, ret);
    if (first == '[' || first == '{')
        return read_collection(scan, first == '[' ? HS_DATUM_VECTOR : HS_DATUM_MAP, ret);
    if (first != '-' && !hs_is_digit(first))
        return read_literal(scan, ret);
    const char *end = scan->at + 1;
    while (hs_is_digit(*end) || *end == '.' || *end == 'e' || *end == 'E' || *end == '+' || *end == '-')
        end++;
    return hs_scan_number(scan, end, ret);
}

static bool read_field(hs_scan *scan, hs_event_fields *fields) {
    const char *name = "";
    size_t length = 0;
    hs_datum value = HS_NIL;
    if (!read_name(scan, &name, &length))
        return false;
    hs_event_field field = hs_event_field_find(name, length);
    return read_value(scan, &value) && hs_event_fields_set(scan, fields, field, value);
}

static bool read_event(hs_scan *scan) {
    if (*scan->at != '{')
        return hs_scan_expected(scan, "an operation, which starts with {");
    hs_event_fields fields = {.place = scan->at++};
    while (next_item(scan, fields.place) > 0 && read_field(scan, &fields))
        continue;
    return !scan->fault && hs_event_fields_record(scan, &fields);
}

bool hs_json_events(hs_scan *scan) {
    if (*scan->at != '[') {
        while (*scan->at && read_event(scan))
            skip_blanks(scan);
        return !scan->fault;
    }
    const char *opening = scan->at++;
    while (next_item(scan, opening) > 0 && read_event(scan))
        continue;
    skip_blanks(scan);
    return !scan->fault && (!*scan->at || hs_scan_expected(scan, "nothing after the history"));
}
