/* SPDX-License-Identifier: Apache-2.0 */
/* EDN, and what else Clojure prints in a history: records, ratios, patterns and objects. A tag is dropped,
 * and a list is a vector. */
#include <math.h>

#include "backends/history/read/fields.h"
#include "backends/history/read/notations.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

#define SCATTER UINT64_C(0x9e3779b97f4a7c15)

enum {
    BLANK = 1,
    DELIMITER = 2
};

static const uint8_t classes[256] = {
    [' '] = BLANK,     ['\t'] = BLANK,     ['\n'] = BLANK,    ['\r'] = BLANK,
    ['\f'] = BLANK,    [','] = BLANK,      [0] = DELIMITER,   ['"'] = DELIMITER,
    [';'] = DELIMITER, ['\\'] = DELIMITER, ['('] = DELIMITER, [')'] = DELIMITER,
    ['['] = DELIMITER, [']'] = DELIMITER,  ['{'] = DELIMITER, ['}'] = DELIMITER,
};

static const char *token_end(const char *at) {
    while (!classes[(uint8_t)*at])
        at++;
    return at;
}

void hs_edn_skip_blanks(hs_scan *scan) {
    const char *at = scan->at;
    while (classes[(uint8_t)*at] == BLANK || *at == ';')
        at += *at == ';' ? strcspn(at, "\r\n") : 1;
    scan->at = at;
}

/* A value within another that has no brackets for it, such as a tag's. */
static bool read_inner(hs_scan *scan, hs_datum *ret) {
    if (!hs_scan_descend(scan) || !hs_edn_value(scan, ret))
        return false;
    scan->depth--;
    return true;
}

/* Also passes the values that #_ discards. */
static inline bool skip(hs_scan *scan) {
    for (hs_edn_skip_blanks(scan); scan->at[0] == '#' && scan->at[1] == '_'; hs_edn_skip_blanks(scan)) {
        scan->at += 2;
        hs_datum discarded;
        if (!read_inner(scan, &discarded))
            return false;
    }
    return true;
}

static int closing_of(char opening) {
    return opening == '(' ? ')' : opening == '[' ? ']' : '}';
}

/* 1 at a collection's next item, 0 once past its end, and -1 on an error. */
static int next_item(hs_scan *scan, const char *opening) {
    if (!skip(scan))
        return -1;
    char next = *scan->at;
    if (next == closing_of(*opening)) {
        scan->at++;
        return 0;
    }
    if (next == ')' || next == ']' || next == '}')
        hs_scan_blame(scan, scan->at, "%c does not close the %c of line %u", next, *opening,
                      hs_scan_line(scan, opening));
    else if (!next)
        (void)hs_scan_unclosed(scan, opening);
    else
        return 1;
    return -1;
}

static bool read_collection(hs_scan *scan, hs_datum_kind kind, hs_datum *ret) {
    if (!hs_scan_descend(scan))
        return false;
    const char *opening = scan->at++;
    size_t first = arrlenu(scan->items);
    int more;
    for (hs_datum item; (more = next_item(scan, opening)) > 0; arrput(scan->items, item))
        if (!hs_edn_value(scan, &item))
            return false;
    return more == 0 && hs_scan_collect(scan, opening, kind, first, ret);
}

static bool take_symbol(hs_scan *scan, const char *end, hs_datum *ret) {
    *ret = hs_datum_symbol(scan->history, scan->at, (size_t)(end - scan->at));
    scan->at = end;
    return true;
}

/* Passes the token, if it is this word. */
static bool take_word(hs_scan *scan, const char *end, const char *word) {
    if ((size_t)(end - scan->at) != strlen(word) || memcmp(scan->at, word, strlen(word)) != 0)
        return false;
    scan->at = end;
    return true;
}

/* A ratio, or the address in an #object, is known by its spelling. */
static bool read_number(hs_scan *scan, const char *end, hs_datum *ret) {
    const char *after_digits = scan->at + 1;
    while (hs_is_digit(*after_digits))
        after_digits++;
    if (*after_digits == '/' || (*after_digits == 'x' && after_digits[-1] == '0'))
        return take_symbol(scan, end, ret);
    if (!hs_scan_number(scan, end - (end[-1] == 'N' || end[-1] == 'M'), ret))
        return false;
    scan->at = end;
    return true;
}

static bool read_keyword(hs_scan *scan, hs_datum *ret) {
    const char *name = scan->at + 1, *end = name;
    uint64_t spelling = 0;
    for (; !classes[(uint8_t)*end]; end++)
        spelling = spelling << 8 | (uint8_t)*end;
    size_t length = (size_t)(end - name);
    if (length == 0)
        return hs_scan_expected(scan, "a value");
    struct hs_scan_keyword *known = &scan->keywords[spelling * SCATTER >> (64 - HS_SCAN_KEYWORD_BITS)];
    if (length > sizeof spelling || known->spelling != spelling)
        *known = (struct hs_scan_keyword){length > sizeof spelling ? 0 : spelling,
                                          hs_datum_keyword(scan->history, name, length)};
    *ret = known->datum;
    scan->at = end;
    return true;
}

static bool read_token(hs_scan *scan, hs_datum *ret) {
    const char *at = scan->at, *end = token_end(at);
    if (hs_is_digit(at[*at == '-' || *at == '+']))
        return read_number(scan, end, ret);
    if (end == at)
        return hs_scan_expected(scan, "a value");
    if (take_word(scan, end, "nil")) {
        *ret = HS_NIL;
    } else if (take_word(scan, end, "true") || take_word(scan, end, "false")) {
        *ret = *at == 't' ? HS_TRUE : HS_FALSE;
    } else if (take_word(scan, end, "...")) {
        return hs_scan_fail(scan, at, "'...' stands for items that were not printed; unset *print-length*");
    } else {
        return take_symbol(scan, end, ret);
    }
    return true;
}

static bool read_pattern(hs_scan *scan, hs_datum *ret) {
    const char *end = scan->at + 2;
    for (; *end != '"'; end += 1 + (end[0] == '\\' && end[1]))
        if (!*end)
            return hs_scan_unclosed(scan, scan->at + 1);
    return take_symbol(scan, end + 1, ret);
}

static bool is_tag(const char *at) {
    return at[0] == '#' && ((at[1] >= 'a' && at[1] <= 'z') || (at[1] >= 'A' && at[1] <= 'Z') || at[1] == ':');
}

static bool read_dispatch(hs_scan *scan, hs_datum *ret) {
    const char *at = scan->at, *end = token_end(at);
    if (at[1] == '{') {
        scan->at++;
        return read_collection(scan, HS_DATUM_SET, ret);
    }
    if (at[1] == '"')
        return read_pattern(scan, ret);
    if (at[1] == '\'')
        return take_symbol(scan, end, ret);
    if (is_tag(at)) {
        scan->at = end;
        return read_inner(scan, ret);
    }
    if (!take_word(scan, end, "##Inf") && !take_word(scan, end, "##-Inf") && !take_word(scan, end, "##NaN"))
        return hs_scan_expected(scan, "a set or a tag after #");
    *ret = hs_datum_float(scan->history, at[2] == 'N' ? NAN : at[2] == '-' ? -INFINITY : INFINITY);
    return true;
}

__attribute__((noinline)) static bool read_any(hs_scan *scan, hs_datum *ret) {
    if (!skip(scan))
        return false;
    switch (*scan->at) {
    case ':':
        return read_keyword(scan, ret);
    case '"':
        return hs_scan_string(scan, ret);
    case '(':
    case '[':
        return read_collection(scan, HS_DATUM_VECTOR, ret);
    case '{':
        return read_collection(scan, HS_DATUM_MAP, ret);
    case '#':
        return read_dispatch(scan, ret);
    case '\\':
        if (!scan->at[1])
            return hs_scan_expected(scan, "a character");
        return take_symbol(scan, token_end(scan->at + 2), ret);
    default:
        return read_token(scan, ret);
    }
}

/* Most values are keywords and short natural numbers. */
bool hs_edn_value(hs_scan *scan, hs_datum *ret) {
    const char *at = scan->at;
    if (*at == ':')
        return read_keyword(scan, ret);
    int64_t number = 0;
    for (; hs_is_digit(*at) && at - scan->at < HS_SCAN_SAFE_DIGITS; at++)
        number = number * 10 + (*at - '0');
    if (at == scan->at || !classes[(uint8_t)*at] || (*scan->at == '0' && at > scan->at + 1))
        return read_any(scan, ret);
    scan->at = at;
    *ret = hs_datum_integer(scan->history, number);
    return true;
}

/* Nearly every key is a keyword, and those are not worth interning. */
static bool read_field_name(hs_scan *scan, const char *opening, hs_event_field *ret) {
    const char *name = scan->at + 1;
    size_t length;
    hs_datum key = HS_NIL;
    if (*scan->at == ':') {
        scan->at = token_end(name);
        length = (size_t)(scan->at - name);
    } else if (*scan->at == '{') {
        return hs_scan_fail(scan, opening, "this operation has no } before the next begins");
    } else if (hs_edn_value(scan, &key)) {
        name = hs_datum_text(scan->history, key, &length);
    } else {
        return false;
    }
    *ret = hs_event_field_find(name, length);
    return true;
}

static bool read_event(hs_scan *scan) {
    if (is_tag(scan->at)) {
        scan->at = token_end(scan->at);
        hs_edn_skip_blanks(scan);
    }
    if (*scan->at != '{')
        return hs_scan_expected(scan, "an operation, which starts with {");
    hs_event_fields fields = {.place = scan->at++};
    int more;
    while ((more = next_item(scan, fields.place)) > 0) {
        hs_event_field field;
        hs_datum value = HS_NIL;
        if (!read_field_name(scan, fields.place, &field) || (more = next_item(scan, fields.place)) < 0)
            return false;
        if (more == 0)
            return hs_scan_fail(scan, fields.place, "the operation has a key with no value");
        if (!hs_edn_value(scan, &value) || !hs_event_fields_set(scan, &fields, field, value))
            return false;
    }
    return more == 0 && hs_event_fields_record(scan, &fields);
}

bool hs_edn_events(hs_scan *scan) {
    if (*scan->at != '[' && *scan->at != '(') {
        while (skip(scan) && *scan->at && read_event(scan))
            continue;
        return !scan->fault;
    }
    const char *opening = scan->at++;
    while (next_item(scan, opening) > 0 && read_event(scan))
        continue;
    return !scan->fault && skip(scan) && (!*scan->at || hs_scan_expected(scan, "nothing after the history"));
}
