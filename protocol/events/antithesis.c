/* SPDX-License-Identifier: Apache-2.0 */
/* The records of the Antithesis SDKs: one object with a single key. They have no limits of their own, so
 * long texts are cut and not refused. */
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "protocol/base/alloc.h"
#include "protocol/base/text.h"
#include "protocol/events/fields.h"
#include "protocol/events/syntax.h"

/* Without cgo the Go SDK fails this assertion by itself. It concerns Antithesis's library, not the program.
 */
#define GO_SDK_COMPLAINT "Go application under test compiled with CGO enabled"

enum {
    HASH_SUFFIX_BYTES = 17
};

static char *clean_text(json_object *value) {
    size_t size = (size_t)json_object_get_string_len(value);
    return hs_text_clean(size > 0 ? json_object_get_string(value) : "", size, HS_TEXT_LINE);
}

static void copy_text(json_object *object, const char *key, char *to, size_t room) {
    HS_AUTO_FREE char *text = clean_text(hs_get(object, key));
    hs_text_copy(to, room, text);
}

/* A long one ends in a hash, so that two which start alike stay apart. */
static void set_id(hs_event *event, const char *id) {
    size_t size = strlen(id);
    bool fits = size <= HS_EVENT_ID_BYTES_MAX;
    hs_text_copy(event->id, sizeof event->id - (fits ? 0 : HASH_SUFFIX_BYTES), size > 0 ? id : "(unnamed)");
    if (!fits)
        snprintf(event->id + strlen(event->id), HASH_SUFFIX_BYTES + 1, "~%016" PRIx64, XXH3_64bits(id, size));
}

static hs_property_type read_type(hs_fields *fields, json_object *record) {
    const char *type = hs_get_text(record, "assert_type", NULL);
    bool must_hit = hs_field_flag(fields, record, "must_hit");
    if (hs_text_is(type, "always"))
        return must_hit ? HS_PROPERTY_ALWAYS : HS_PROPERTY_ALWAYS_OR_UNREACHABLE;
    if (hs_text_is(type, "reachability"))
        return must_hit ? HS_PROPERTY_REACHABLE : HS_PROPERTY_UNREACHABLE;
    if (!hs_text_is(type, "sometimes"))
        hs_fields_fail(fields, "\"assert_type\" must be always, sometimes or reachability");
    return HS_PROPERTY_SOMETIMES;
}

static void read_site(hs_fields *fields, hs_event *event, json_object *record) {
    if (!json_object_is_type(hs_get(record, "id"), json_type_string))
        hs_fields_fail(fields, "\"id\" must be text");
    HS_AUTO_FREE char *id = clean_text(hs_get(record, "id"));
    set_id(event, id);
    copy_text(record, "message", event->message, sizeof event->message);
    if (hs_text_is(event->message, event->id))
        event->message[0] = '\0';
    json_object *place = hs_get(record, "location");
    copy_text(place, "file", event->file, sizeof event->file);
    copy_text(place, "function", event->function, sizeof event->function);
    event->line = (uint32_t)HS_MIN(hs_get_u64(place, "begin_line", 0), UINT32_MAX);
}

static void read_assert(hs_fields *fields, hs_event *event, json_object *record) {
    read_site(fields, event, record);
    event->type = read_type(fields, record);
    event->kind = hs_field_flag(fields, record, "hit") ? HS_EVENT_ASSERT : HS_EVENT_DECLARE;
    if (hs_text_is(event->id, GO_SDK_COMPLAINT))
        event->kind = HS_EVENT_SKIPPED;
    if (event->kind != HS_EVENT_ASSERT)
        return;
    bool ok = event->type == HS_PROPERTY_REACHABLE ||
              (event->type != HS_PROPERTY_UNREACHABLE && hs_field_flag(fields, record, "condition"));
    *(ok ? &event->trues : &event->falses) = 1;
    event->details = hs_get(record, "details");
}

static void read_record(hs_fields *fields, hs_event *event, const char *key, json_object *record) {
    if (hs_text_is(key, "antithesis_assert")) {
        read_assert(fields, event, record);
    } else if (hs_text_is(key, "antithesis_setup")) {
        event->kind = HS_EVENT_READY;
    } else if (!hs_text_after(key, "antithesis_")) {
        HS_AUTO_FREE char *name = hs_text_line(key);
        set_id(event, name);
        event->kind = HS_EVENT_NOTE;
        event->details = record;
    }
}

int hs_event_parse_antithesis(const char *line, size_t size, hs_event *ret, hs_error *err) {
    *ret = (hs_event){.dialect = HS_DIALECT_ANTITHESIS, .type = HS_PROPERTY_TYPE_COUNT};
    if (size > HS_EVENT_LINE_BYTES_MAX)
        return hs_error_say(err, -EMSGSIZE, "it is longer than %d bytes", HS_EVENT_LINE_BYTES_MAX);
    int r = hs_json_read(line, size, &ret->tree, err);
    if (r < 0)
        return r;
    if (json_object_object_length(ret->tree) != 1)
        return hs_error_say(err, -EBADMSG, "its object must have exactly one key");
    hs_fields fields = {.event = ret, .err = err};
    json_object_object_foreach(ret->tree, key, record) {
        read_record(&fields, ret, key, record);
    }
    return fields.failed ? -EBADMSG : 0;
}
