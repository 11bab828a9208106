/* SPDX-License-Identifier: Apache-2.0 */
/* json-c does the parsing. Even its strict mode lets in duplicate keys, NaN, single quotes and odd numbers,
 * so one pass over the tokens looks for those. */
#include "protocol/events/syntax.h"

#include <ctype.h>

#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    DEPTH_MAX = 128
};

static int parse(const char *text, size_t size, int flags, json_object **ret, hs_error *err) {
    static _Thread_local json_tokener *tokener;
    tokener = tokener ?: hs_allocated(json_tokener_new_ex(DEPTH_MAX));
    json_tokener_set_flags(tokener, flags);
    *ret = json_tokener_parse_ex(tokener, text, (int)size);
    enum json_tokener_error error = json_tokener_get_error(tokener);
    size_t used = json_tokener_get_parse_end(tokener);
    json_tokener_reset(tokener);

    if (error == json_tokener_continue)
        return hs_error_say(err, -EBADMSG, "its JSON is cut short");
    if (error != json_tokener_success)
        return hs_error_say(err, -EBADMSG, "its JSON is malformed: %s", json_tokener_error_desc(error));
    if (used < size)
        return hs_error_say(err, -EBADMSG, "text follows its JSON");
    return json_object_is_type(*ret, json_type_object)
               ? 0
               : hs_error_say(err, -EBADMSG, "its JSON is not an object");
}

int hs_json_read(const char *text, size_t size, json_object **ret, hs_error *err) {
    return parse(text, size, 0, ret, err);
}

/* The skip functions give what follows a token, or NULL if it is misspelt. A NUL ends the text. */

static const char *skip_digits(const char *at) {
    const char *start = at;
    while (isdigit((unsigned char)*at))
        at++;
    return at > start ? at : NULL;
}

static const char *skip_number(const char *start, hs_spelling *spelling) {
    const char *digits = start + (*start == '-'), *whole = skip_digits(digits), *at = whole;
    if (!at || (*digits == '0' && at > digits + 1))
        return NULL;
    if (*at == '.')
        at = skip_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    if (at == whole) {
        errno = 0;
        bool is_zero = *start == '-' ? strtoll(start, NULL, 10) == 0 : strtoull(start, NULL, 10) == 0;
        spelling->has_odd_integer |= (is_zero && *start == '-') || errno == ERANGE;
    }
    return at;
}

static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end && (unsigned char)*at >= ' '; at += *at == '\\' ? 2 : 1)
        if (*at == '"')
            return at + 1;
    return NULL;
}

static const char *skip_token(const char *at, const char *end, hs_spelling *spelling) {
    if (*at == '"')
        return skip_string(at, end);
    if (*at == '-' || isdigit((unsigned char)*at))
        return skip_number(at, spelling);
    if (*at && strchr("{}[]:, \t\r", *at))
        return at + 1;
    return hs_text_after(at, "true") ?: hs_text_after(at, "false") ?: hs_text_after(at, "null");
}

static bool read_spelling(const char *text, size_t size, hs_spelling *ret) {
    *ret = (hs_spelling){0};
    int depth = 0;
    const char *at = text;
    for (; at && at < text + size; at = skip_token(at, text + size, ret)) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        ret->depth = HS_MAX(ret->depth, depth);
        ret->keys += *at == ':';
    }
    return at != NULL;
}

static size_t count_keys(json_object *value) {
    size_t count = 0;
    HS_VALUE_FOREACH(item, value)
        count += count_keys(item);
    if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach(value, key, member) {
            (void)key;
            count += 1 + count_keys(member);
        }
    }
    return count;
}

int hs_json_read_strictly(const char *text, size_t size, json_object **ret, hs_spelling *ret_spelling,
                          hs_error *err) {
    int r = parse(text, size, JSON_TOKENER_STRICT, ret, err);
    if (r < 0)
        return r;
    if (!hs_text_is_utf8(text, size))
        return hs_error_say(err, -EBADMSG, "it is not UTF-8");
    HS_AUTO_FREE char *ended = memcpy(hs_alloc(size + 1, 1), text, size);
    if (!read_spelling(ended, size, ret_spelling))
        return hs_error_say(err, -EBADMSG,
                            "its JSON has a misspelt number or word, or a bare control character");
    return count_keys(*ret) == ret_spelling->keys ? 0 : hs_error_say(err, -EBADMSG, "a key appears twice");
}
