/* SPDX-License-Identifier: Apache-2.0 */
/* Sorts a tree's keys and escapes what json-c leaves bare; refuses what json-c would quietly change. */
#include "protocol/base/json_text.h"

#include <stdio.h>
#include <utf8proc.h>

#include "protocol/base/containers.h"
#include "protocol/base/json_spelling.h"
#include "protocol/base/text.h"

HS_DEFINE_CLEANUP(json_tokener *, json_tokener_free)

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

static void append_escape(char **out, utf8proc_int32_t character) {
    if (character < 0x10000) {
        char escape[16];
        HS_APPEND(*out, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04x", character));
        return;
    }
    /* JSON spells the rest as UTF-16 surrogate pairs. */
    append_escape(out, 0xd800 + ((character - 0x10000) >> 10));
    append_escape(out, 0xdc00 + (character & 0x3ff));
}

/* json-c escapes only the bytes below a space. Anything else that needs it can only be in a string. */
static char *escaped(const char *text) {
    HS_AUTO_ARRAY char *out = NULL;
    while (*text) {
        size_t plain = 0;
        while (text[plain] && (unsigned char)text[plain] < 0x7f)
            plain++;
        HS_APPEND(out, text, plain);
        text += plain;
        if (!*text)
            break;
        utf8proc_int32_t character;
        ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
        if (length <= 0)
            append_escape(&out, 0xfffd /* the replacement character */);
        else if (hs_text_is_invisible(character))
            append_escape(&out, character);
        else
            HS_APPEND(out, text, (size_t)length);
        text += HS_MAX(length, 1);
    }
    arrput(out, '\0');
    return hs_strdup(out);
}

char *hs_json_text(json_object *value, bool indented) {
    HS_AUTO_VALUE json_object *sorted = sorted_copy(value);
    int flags = indented ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : JSON_C_TO_STRING_PLAIN;
    return escaped(json_object_to_json_string_ext(sorted, flags | JSON_C_TO_STRING_NOSLASHESCAPE));
}

int hs_json_parse(const char *text, size_t size, json_object **ret, hs_error *err) {
    return hs_json_parse_nested(text, size, HS_JSON_DEPTH_MAX, -EINVAL, ret, err);
}

int hs_json_parse_nested(const char *text, size_t size, int depth_max, int limit_code, json_object **ret,
                         hs_error *err) {
    HS_AUTO_FREE char *ended = hs_strndup(size ? text : "", size);
    if (strlen(ended) != size || !hs_text_is_utf8(ended, size))
        return hs_error_say(err, -EINVAL, "not JSON: it must be UTF-8 text");
    const char *start = hs_text_after(ended, "\xef\xbb\xbf") ?: ended;

    HS_CLEANUP(json_tokener_freep)
    json_tokener *tokener = hs_allocated(json_tokener_new_ex(depth_max));
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    HS_AUTO_VALUE json_object *value = json_tokener_parse_ex(tokener, start, -1);
    enum json_tokener_error fault = json_tokener_get_error(tokener);
    if (fault != json_tokener_success)
        return hs_error_say(err, fault == json_tokener_error_depth ? limit_code : -EINVAL,
                            "not JSON: %s at byte %zu", json_tokener_error_desc(fault),
                            json_tokener_get_parse_end(tokener));
    hs_json_spelling spelling;
    if (hs_json_spelling_read(start, strlen(start), &spelling, err) < 0)
        return hs_error_prefix(err, "not JSON");
    /* json-c clamps such an integer, which would turn one seed into another. */
    if (spelling.has_huge_integer || spelling.has_huge_real)
        return hs_error_say(err, limit_code, "a%s number in the JSON does not fit in 64 bits",
                            spelling.has_huge_integer ? " whole" : "");
    *ret = HS_TAKE(value);
    return 0;
}
