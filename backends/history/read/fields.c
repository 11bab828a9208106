/* SPDX-License-Identifier: Apache-2.0 */
/* Checks an event's fields, and leaves out the nemesis. */
#include "backends/history/read/fields.h"

#include "protocol/base/containers.h"

enum {
    SHOWN_BYTES = 80
};

static const char *const names[] = {"process", "type", "f", "value", "time", "key"};
static const char *const types[] = {"invoke", "ok", "fail", "info"}; /* by hs_history_type */

static size_t find_word(const char *const *words, size_t count, const char *text, size_t length) {
    size_t i = 0;
    while (i < count && (length == 0 || *words[i] != *text || strlen(words[i]) != length ||
                         memcmp(words[i], text, length) != 0))
        i++;
    return i;
}

hs_event_field hs_event_field_find(const char *name, size_t length) {
    return (hs_event_field)find_word(names, HS_COUNT(names), name, length);
}

bool hs_event_fields_set(hs_scan *scan, hs_event_fields *fields, hs_event_field field, hs_datum value) {
    if (field != HS_FIELD_IGNORED && (fields->seen & 1U << field))
        return hs_scan_fail(scan, fields->place, "the operation has '%s' twice", names[field]);
    fields->seen |= 1U << field;
    fields->values[field] = value;
    return true;
}

static bool refuse(hs_scan *scan, const hs_event_fields *fields, hs_event_field field, const char *wanted) {
    char shown[SHOWN_BYTES];
    if (!fields->values[field])
        return hs_scan_fail(scan, fields->place, "the operation has no '%s'", names[field]);
    return hs_scan_fail(scan, fields->place, "'%s' must be %s, not %s", names[field], wanted,
                        hs_datum_format(scan->history, fields->values[field], shown, sizeof shown));
}

static bool is_integer(const hs_scan *scan, hs_datum datum) {
    return hs_datum_kind_of(scan->history, datum) == HS_DATUM_INTEGER;
}

/* Another name passes only with the type info, so that clients with names are not left out in silence. */
static bool is_nemesis(const hs_scan *scan, hs_datum process, size_t type) {
    return hs_datum_is(scan->history, process, "nemesis") ||
           (type == HS_HISTORY_INFO && *hs_datum_text(scan->history, process, NULL));
}

static size_t find_type(hs_scan *scan, hs_datum datum) {
    for (size_t type = 0; type < HS_COUNT(types) && datum; type++)
        if (scan->types[type] == datum)
            return type;
    size_t length;
    const char *word = hs_datum_text(scan->history, datum, &length);
    size_t type = find_word(types, HS_COUNT(types), word, length);
    if (type < HS_COUNT(types))
        scan->types[type] = datum;
    return type;
}

bool hs_event_fields_record(hs_scan *scan, const hs_event_fields *fields) {
    const hs_datum *values = fields->values;
    size_t type = find_type(scan, values[HS_FIELD_TYPE]);
    if (!is_integer(scan, values[HS_FIELD_PROCESS])) {
        scan->has_nemesis |= hs_datum_is(scan->history, values[HS_FIELD_PROCESS], "nemesis");
        return is_nemesis(scan, values[HS_FIELD_PROCESS], type) ||
               refuse(scan, fields, HS_FIELD_PROCESS, "an integer or nemesis");
    }
    if (type == HS_COUNT(types))
        return refuse(scan, fields, HS_FIELD_TYPE, "invoke, ok, fail or info");
    if (type == HS_HISTORY_INVOKE && !values[HS_FIELD_F])
        return refuse(scan, fields, HS_FIELD_F, "a name");
    if (values[HS_FIELD_TIME] && !is_integer(scan, values[HS_FIELD_TIME]))
        return refuse(scan, fields, HS_FIELD_TIME, "a whole number of nanoseconds");

    hs_history_event event = {
        .version = HS_HISTORY_VERSION,
        .type = (hs_history_type)type,
        .process = hs_datum_as_integer(scan->history, values[HS_FIELD_PROCESS]),
        .function = values[HS_FIELD_F],
        .key = values[HS_FIELD_KEY],
        .value = values[HS_FIELD_VALUE],
        .line = hs_scan_line(scan, fields->place),
        .time_ns = hs_datum_as_integer(scan->history, values[HS_FIELD_TIME]),
    };
    scan->lacks_a_time |= !values[HS_FIELD_TIME];
    arrput(scan->events, event);
    return true;
}
