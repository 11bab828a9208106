/* SPDX-License-Identifier: Apache-2.0 */
/* One pass over a document's tokens. */
#include "protocol/base/json_spelling.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "protocol/base/text.h"

/* The skip functions give what follows a token, or NULL if it is misspelt. A NUL ends the text. */

static const char *skip_digits(const char *at) {
    const char *start = at;
    while (isdigit((unsigned char)*at))
        at++;
    return at > start ? at : NULL;
}

static const char *skip_number(const char *start, hs_json_spelling *spelling) {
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
        spelling->has_negative_zero |= is_zero && *start == '-';
        spelling->has_huge_integer |= errno == ERANGE;
    } else {
        spelling->has_huge_real |= isinf(strtod(start, NULL));
    }
    return at;
}

static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end && (unsigned char)*at >= ' '; at += *at == '\\' ? 2 : 1)
        if (*at == '"')
            return at + 1;
    return NULL;
}

static const char *skip_token(const char *at, const char *end, hs_json_spelling *spelling) {
    if (*at == '"')
        return skip_string(at, end);
    if (*at == '-' || isdigit((unsigned char)*at))
        return skip_number(at, spelling);
    if (*at && strchr("{}[]:, \t\r\n", *at))
        return at + 1;
    return hs_text_after(at, "true") ?: hs_text_after(at, "false") ?: hs_text_after(at, "null");
}

int hs_json_spelling_read(const char *text, size_t size, hs_json_spelling *ret, hs_error *err) {
    *ret = (hs_json_spelling){0};
    int depth = 0;
    for (const char *at = text, *next; at < text + size; at = next) {
        next = skip_token(at, text + size, ret);
        if (!next)
            return hs_error_say(
                err, -EINVAL,
                "a misspelt number or word, or a string with a bare control character, at byte %td",
                at - text);
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        ret->depth = HS_MAX(ret->depth, depth);
        ret->keys += *at == ':';
    }
    return 0;
}
