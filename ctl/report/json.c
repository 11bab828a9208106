/* SPDX-License-Identifier: Apache-2.0 */
/* Sorts a tree's keys and escapes what json-c leaves bare. */
#include "ctl/report/json.h"

#include <utf8proc.h>

#include "protocol/base/containers.h"
#include "protocol/base/text.h"

static int compare_keys(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static json_object *sorted_copy(json_object *value) {
    if (json_object_is_type(value, json_type_array)) {
        json_object *copy = hs_new_array();
        HS_VALUE_FOREACH(item, value)
            hs_push(copy, sorted_copy(item));
        return copy;
    }
    if (!json_object_is_type(value, json_type_object))
        return json_object_get(value);

    HS_AUTO_ARRAY const char **keys = NULL;
    json_object_object_foreach(value, key, member) {
        (void)member;
        arrput(keys, key);
    }
    if (keys)
        qsort(keys, arrlenu(keys), sizeof *keys, compare_keys);
    json_object *copy = hs_new_object();
    HS_FOREACH(name, keys)
        hs_set(copy, *name, sorted_copy(hs_get(value, *name)));
    return copy;
}

static void print_escape(hs_printer *out, utf8proc_int32_t character) {
    if (character < 0x10000) {
        hs_print(out, HS_PLAIN, "\\u%04x", character);
        return;
    }
    /* JSON spells the rest as UTF-16 surrogate pairs. */
    print_escape(out, 0xd800 + ((character - 0x10000) >> 10));
    print_escape(out, 0xdc00 + (character & 0x3ff));
}

/* json-c escapes only the bytes below a space. Anything else that needs it can only be in a string. */
static void print_escaped(hs_printer *out, const char *text) {
    while (*text) {
        utf8proc_int32_t character;
        ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
        if (length <= 0)
            print_escape(out, 0xfffd /* the replacement character */);
        else if (character != '\n' && hs_text_is_invisible(character))
            print_escape(out, character);
        else
            hs_print_bytes(out, text, (size_t)length);
        text += HS_MAX(length, 1);
    }
}

static void print_value(hs_printer *out, json_object *value, int flags) {
    HS_AUTO_VALUE json_object *sorted = sorted_copy(value);
    print_escaped(out, json_object_to_json_string_ext(sorted, flags | JSON_C_TO_STRING_NOSLASHESCAPE));
    hs_print_end(out);
}

void hs_print_json(hs_printer *out, json_object *value) {
    print_value(out, value, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}

void hs_print_json_line(hs_printer *out, json_object *value) {
    print_value(out, value, JSON_C_TO_STRING_PLAIN);
}

void hs_print_json_end(hs_printer *out, const char *next_cursor) {
    HS_AUTO_VALUE json_object *last = hs_new_object();
    hs_set_text(last, "_next", next_cursor);
    hs_print_json_line(out, last);
}
