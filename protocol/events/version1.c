/* SPDX-License-Identifier: Apache-2.0 */
/* The kinds of version 1, which the Rust Hairspring's SDKs write. */
#include <ctype.h>

#include "protocol/base/text.h"
#include "protocol/events/fields.h"

#define EVAL_TAG "_eval"
#define NAME_MARKS "._:/-"

enum {
    ID_BYTES_MAX = 128,
    SDK_BYTES_MAX = 64,
    HASH_BYTES_MAX = 128,
};

static void read_name(hs_fields *fields, json_object *object, const char *key, size_t most, const char *marks,
                      char *to) {
    hs_field_text(fields, object, key, 1, most, to);
    for (const char *at = to; *at; at++)
        if (!isascii(*at) || !(isalnum((unsigned char)*at) || strchr(marks, *at)))
            hs_fields_fail(fields, "\"%s\" may hold only letters, digits and %s", key, marks);
}

static void read_thread_key(hs_fields *fields, json_object *object, char *to) {
    read_name(fields, object, "thread", HS_EVENT_TAG_BYTES_MAX, NAME_MARKS "#", to);
}

static void read_id(hs_fields *fields, hs_event *event) {
    read_name(fields, event->tree, "id", ID_BYTES_MAX, NAME_MARKS, event->id);
}

static uint64_t read_count(hs_fields *fields, const char *key) {
    return hs_field_count(fields, fields->event->tree, key, 0, UINT64_MAX);
}

static void check_optional_flag(hs_fields *fields, const char *key) {
    if (hs_get(fields->event->tree, key))
        (void)hs_field_flag(fields, fields->event->tree, key);
}

static void check_text(hs_fields *fields, const char *key, size_t most) {
    char text[HASH_BYTES_MAX + 1];
    if (!hs_get(fields->event->tree, key))
        hs_fields_fail(fields, "\"%s\" is missing", key);
    hs_field_text(fields, fields->event->tree, key, 0, most, text);
}

static void read_hello(hs_fields *fields, hs_event *event) {
    check_text(fields, "sdk", SDK_BYTES_MAX);
    check_text(fields, "sdk_version", SDK_BYTES_MAX);
    check_text(fields, "catalog_hash", HASH_BYTES_MAX);
    (void)hs_field_flag(fields, event->tree, "signal_handlers");
    check_optional_flag(fields, "tag_stable");
}

static void read_catalog(hs_fields *fields, hs_event *event) {
    read_id(fields, event);
    event->type = (hs_property_type)hs_field_among(fields, "type", hs_property_type_names);
    if (hs_field_flag(fields, event->tree, "must_hit") != hs_property_must_hit(event->type))
        hs_fields_fail(fields, "\"must_hit\" does not agree with \"type\"");
    hs_field_site(fields);
}

/* Gives its values. */
static json_object *read_witness(hs_fields *fields, const char *key, uint64_t count) {
    json_object *witness = hs_get(fields->event->tree, key);
    if (!witness)
        return NULL;
    if (count == 0)
        hs_fields_fail(fields, "\"%s\" is given, but its count is 0", key);
    char thread[HS_EVENT_TAG_BYTES_MAX + 1] = "";
    read_thread_key(fields, witness, thread);
    (void)hs_field_count(fields, witness, "ord", 1, UINT64_MAX);
    return hs_field_values(fields, witness, HS_EVENT_VALUES_MAX);
}

static void read_assert(hs_fields *fields, hs_event *event) {
    read_id(fields, event);
    event->trues = read_count(fields, "trues");
    event->falses = read_count(fields, "falses");
    uint64_t hits = read_count(fields, "hits");
    if (hits < event->trues || hits - event->trues != event->falses)
        hs_fields_fail(fields, "\"hits\" is not the sum of \"trues\" and \"falses\"");
    /* An unreachable point that was reached counts as true. */
    json_object *when_true = read_witness(fields, "first_true", event->trues);
    json_object *when_false = read_witness(fields, "first_false", event->falses);
    event->values = event->falses > 0 ? when_false : when_true;
}

static void read_work(hs_fields *fields, hs_event *event) {
    event->number = read_count(fields, "ops");
}

static void read_thread(hs_fields *fields, hs_event *event) {
    read_thread_key(fields, event->tree, event->id);
    (void)read_count(fields, "evals");
    (void)read_count(fields, "tape_consumed");
    check_optional_flag(fields, "key_stable");
}

static void read_end(hs_fields *fields, hs_event *event) {
    (void)hs_field_among(fields, "reason", (const char *const[]){"exit", "signal", "explicit", NULL});
    hs_field_signed(fields, hs_get(event->tree, "status"), "status");
    (void)read_count(fields, "evals");
    event->end.sites = read_count(fields, "sites");
    event->end.dropped = read_count(fields, "dropped");
    event->end.threads = hs_field_count(fields, event->tree, "threads", 0, HS_EVENT_V1_THREADS_MAX);
}

static void read_eval(hs_fields *fields, hs_event *event) {
    event->kind = HS_EVENT_ASSERT;
    if (hs_get(event->tree, "proc") && !hs_text_is(hs_get_text(event->tree, "proc", NULL), EVAL_TAG))
        hs_fields_fail(fields, "the \"proc\" of an eval must be " EVAL_TAG);
    read_id(fields, event);
    event->type = (hs_property_type)hs_field_among(fields, "type", hs_property_type_names);
    hs_field_outcome(fields, 1);
}

void hs_read_version1(hs_fields *fields, const char *kind) {
    static const struct {
        const char *name;
        hs_event_kind kind;
        void (*read)(hs_fields *fields, hs_event *event);
    } kinds[] = {
        {"hello", HS_EVENT_HELLO, read_hello},    {"catalog", HS_EVENT_DECLARE, read_catalog},
        {"assert", HS_EVENT_ASSERT, read_assert}, {"work", HS_EVENT_WORK, read_work},
        {"thread", HS_EVENT_THREAD, read_thread}, {"end", HS_EVENT_END, read_end},
    };
    hs_event *event = fields->event;
    if (hs_text_is(kind, "eval"))
        read_eval(fields, event);
    for (size_t i = 0; i < HS_COUNT(kinds); i++) {
        if (!hs_text_is(kinds[i].name, kind))
            continue;
        event->kind = kinds[i].kind;
        read_name(fields, event->tree, "proc", HS_EVENT_TAG_BYTES_MAX, NAME_MARKS, event->tag);
        if (hs_text_is(event->tag, EVAL_TAG))
            hs_fields_fail(fields, "only an eval may have the \"proc\" " EVAL_TAG);
        kinds[i].read(fields, event);
    }
}
