/* SPDX-License-Identifier: Apache-2.0 */
/* Places, errors, strings, numbers and collections, which EDN and JSON spell nearly alike. */
#include "backends/history/read/scan.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <utf8proc.h>

#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    QUOTED_BYTES = 40,
    SHORT_LINE_BYTES = 200, /* within these, a line is place enough */
};

hs_scan hs_scan_start(hs_history *history, const char *text, hs_error *err) {
    return (hs_scan){.history = history, .start = text, .at = text, .err = err, .counted = text, .line = 1};
}

void hs_scan_done(hs_scan *scan) {
    arrfree(scan->items);
    arrfree(scan->decoded);
    arrfree(scan->events);
}

uint32_t hs_scan_line(hs_scan *scan, const char *place) {
    if (place < scan->counted) {
        scan->counted = scan->start;
        scan->line = 1;
    }
    for (const char *at = scan->counted; (at = memchr(at, '\n', (size_t)(place - at))); at++)
        scan->line++;
    scan->counted = place;
    return scan->line;
}

void hs_scan_blame(hs_scan *scan, const char *place, const char *format, ...) {
    char cause[HS_ERROR_BYTES_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    HS_AUTO_FREE char *clean = hs_text_line(cause);

    const char *newline = memrchr(scan->start, '\n', (size_t)(place - scan->start));
    size_t column = (size_t)(place - (newline ? newline + 1 : scan->start)) + 1;
    char where[32] = "";
    if (column > SHORT_LINE_BYTES)
        snprintf(where, sizeof where, ", byte %zu", column);
    hs_error_format(scan->err, -EBADMSG, false, "line %" PRIu32 "%s: %s", hs_scan_line(scan, place), where,
                    clean);
    scan->fault = place;
}

bool hs_scan_expected(hs_scan *scan, const char *what) {
    int length = (int)HS_MIN(strcspn(scan->at, "\r\n"), QUOTED_BYTES);
    if (length == 0)
        return hs_scan_fail(scan, scan->at, "expected %s, not the end of the %s", what,
                            *scan->at ? "line" : "text");
    return hs_scan_fail(scan, scan->at, "expected %s, not '%.*s'", what, length, scan->at);
}

bool hs_scan_unclosed(hs_scan *scan, const char *opening) {
    return hs_scan_fail(scan, opening, "this %c is never closed; the history may be cut short", *opening);
}

bool hs_scan_descend(hs_scan *scan) {
    return ++scan->depth <= HS_READ_DEPTH_MAX ||
           hs_scan_fail(scan, scan->at, "a value nests deeper than the limit of %d", HS_READ_DEPTH_MAX);
}

bool hs_scan_collect(hs_scan *scan, const char *opening, hs_datum_kind kind, size_t first, hs_datum *ret) {
    size_t count = arrlenu(scan->items) - first, kept;
    const hs_datum *items = count > 0 ? scan->items + first : NULL;
    if (kind == HS_DATUM_MAP && count % 2 != 0)
        return hs_scan_fail(scan, opening, "this map has a key with no value");
    *ret = kind == HS_DATUM_VECTOR ? hs_datum_vector(scan->history, items, count)
           : kind == HS_DATUM_SET  ? hs_datum_set(scan->history, items, count)
                                   : hs_datum_map(scan->history, items, count);
    if (count > 0)
        stbds_header(scan->items)->length = first;
    scan->depth--;
    /* Dropping the repeat would hide the very duplicate that a checker looks for. */
    (void)hs_datum_items(scan->history, *ret, &kept);
    return kept == count || hs_scan_fail(scan, opening, "this %s twice",
                                         kind == HS_DATUM_SET ? "set has an element" : "map has a key");
}

/* The code unit of \uXXXX, or -1. */
static int32_t unit_at(const char *at) {
    char digits[5] = "";
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 0; i < 4; i++)
        if (!isxdigit((unsigned char)(digits[i] = at[2 + i])))
            return -1;
    return (int32_t)strtol(digits, NULL, 16);
}

/* Half of a surrogate pair is encoded as it is, so that different strings stay different. */
static bool decode_unicode(hs_scan *scan) {
    int32_t character = unit_at(scan->at);
    if (character < 0)
        return hs_scan_expected(scan, "four hex digits after \\u");
    scan->at += strlen("\\uXXXX");
    int32_t low = character >> 10 == 0xd800 >> 10 ? unit_at(scan->at) : -1;
    if (low >> 10 == 0xdc00 >> 10) {
        character = 0x10000 + ((character & 0x3ff) << 10 | (low & 0x3ff));
        scan->at += strlen("\\uXXXX");
    }
    utf8proc_uint8_t bytes[4];
    HS_APPEND(scan->decoded, bytes, (size_t)utf8proc_encode_char(character, bytes));
    return true;
}

static bool decode_escape(hs_scan *scan) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (scan->at[1] == 'u')
        return decode_unicode(scan);
    const char *letter = strchrnul(letters, scan->at[1]);
    if (!*letter)
        return hs_scan_expected(scan, "an escape such as \\n or \\\\");
    arrput(scan->decoded, meanings[letter - letters]);
    scan->at += 2;
    return true;
}

bool hs_scan_text(hs_scan *scan, const char **ret, size_t *ret_length) {
    const char *opening = scan->at++;
    size_t length = strcspn(scan->at, "\"\\");
    HS_CLEAR(scan->decoded);
    for (; scan->at[length] == '\\'; length = strcspn(scan->at, "\"\\")) {
        HS_APPEND(scan->decoded, scan->at, length);
        scan->at += length;
        if (!decode_escape(scan))
            return false;
    }
    if (!scan->at[length])
        return hs_scan_unclosed(scan, opening);
    bool had_escapes = arrlenu(scan->decoded) > 0;
    if (had_escapes)
        HS_APPEND(scan->decoded, scan->at, length);
    *ret = had_escapes ? scan->decoded : scan->at;
    *ret_length = had_escapes ? arrlenu(scan->decoded) : length;
    scan->at += length + 1;
    return true;
}

bool hs_scan_string(hs_scan *scan, hs_datum *ret) {
    const char *text;
    size_t length;
    if (!hs_scan_text(scan, &text, &length))
        return false;
    *ret = hs_datum_string(scan->history, text, length);
    return true;
}

static const char *skip_digits(const char *at) {
    while (hs_is_digit(*at))
        at++;
    return at;
}

static const char *skip_fraction_and_exponent(const char *at) {
    if (at[0] == '.' && hs_is_digit(at[1]))
        at = skip_digits(at + 1);
    if (*at != 'e' && *at != 'E')
        return at;
    const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
    return hs_is_digit(*digits) ? skip_digits(digits) : at;
}

static hs_datum make_integer(hs_scan *scan, const char *digits, const char *end) {
    const char *text = scan->at + (*scan->at == '+');
    int64_t number = 0;
    if (end - digits <= HS_SCAN_SAFE_DIGITS) {
        for (const char *digit = digits; digit < end; digit++)
            number = number * 10 + (*digit - '0');
        return hs_datum_integer(scan->history, *text == '-' ? -number : number);
    }
    errno = 0;
    number = strtoll(text, NULL, 10);
    return errno ? hs_datum_symbol(scan->history, text, (size_t)(end - text))
                 : hs_datum_integer(scan->history, number);
}

bool hs_scan_number(hs_scan *scan, const char *end, hs_datum *ret) {
    const char *digits = scan->at + (*scan->at == '-' || *scan->at == '+'), *whole = skip_digits(digits);
    if (whole == digits || (*digits == '0' && whole > digits + 1) ||
        (whole != end && skip_fraction_and_exponent(whole) != end))
        return hs_scan_expected(scan, "a number");
    *ret = whole == end ? make_integer(scan, digits, end)
                        : hs_datum_float(scan->history, strtod(scan->at, NULL));
    scan->at = end;
    return true;
}
