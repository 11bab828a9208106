/* SPDX-License-Identifier: Apache-2.0 */
/* Finding a bundle's lines in a log. Whatever precedes the header on its line shows what the log puts in
 * front of every line. That may vary in width, as times do, so only its equals signs are counted: the
 * next one on each line ends the key. */
#include "protocol/bundle/extract.h"

#include "protocol/base/containers.h"
#include "protocol/base/text.h"
#include "protocol/bundle/bundle.h"
#include "protocol/bundle/syntax.h"

#define BLANKS " \t"

typedef struct log_margin {
    bool is_blank;
    size_t equals_count;
} log_margin;

/* Removes a terminal's control sequences: ESC [, parameters, and one final character. */
static void remove_colours(char *line) {
    char *out = line;
    for (const char *in = line; *in;)
        if (hs_text_after(in, "\033[")) {
            in += 2 + strspn(in + 2, "0123456789:;<=>?");
            in += *in != '\0';
        } else {
            *out++ = *in++;
        }
    *out = '\0';
}

static char *trim(char *line) {
    size_t length = strlen(line);
    while (length > 0 && strchr(BLANKS, line[length - 1]))
        line[--length] = '\0';
    return line + strspn(line, BLANKS);
}

/* Moves to the next line, which ends at LF, CR or both. scanner->line is NULL after the last. */
static void advance(hs_bundle_scanner *scanner) {
    char *line = scanner->line = scanner->rest;
    if (!line)
        return;
    char *end = line + strcspn(line, "\r\n");
    scanner->rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    *end = '\0';
    remove_colours(line);
    scanner->line = trim(line);
    scanner->number++;
}

/* The header that line ends with, or NULL. */
static const char *find_header(const char *line) {
    static const char *const names[] = {"hairspring-bundle", "anthill-bundle"};
    const char *blank = strrchr(line, ' ');
    if (!blank || !hs_bundle_is_version(blank + 1))
        return NULL;
    for (size_t i = 0; i < HS_COUNT(names); i++) {
        size_t length = strlen(names[i]);
        if ((size_t)(blank - line) >= length && hs_text_after(blank - length, names[i]))
            return blank - length;
    }
    return NULL;
}

static bool is_key(const char *key) {
    static const char *const keys[] = {"sum", "format", "seed", "build", "target", "backend", "path"};
    for (size_t i = 0; i < HS_COUNT(keys); i++)
        if (hs_text_is(key, keys[i]))
            return true;
    return hs_text_after(key, "param.") || hs_text_after(key, "step.");
}

/* False if line holds no key of a bundle. */
static bool split(char *line, log_margin margin, hs_bundle_line *ret) {
    char *equals = strchr(line, '=');
    for (size_t i = 0; equals && i < margin.equals_count; i++)
        equals = strchr(equals + 1, '=');
    if (!equals)
        return false;

    char *key = margin.is_blank ? line : equals;
    while (key > line && strchr(HS_BUNDLE_KEY_CHARACTERS, key[-1]))
        key--;
    *equals = '\0';
    ret->key = key;
    ret->value = equals + 1;
    return is_key(key);
}

static int collect(hs_bundle_scanner *scanner, log_margin margin, hs_bundle_excerpt *excerpt, hs_error *err) {
    size_t bytes = 0;
    uint64_t line_count = UINT64_MAX; /* until a sum line says */
    for (advance(scanner); scanner->line && !find_header(scanner->line); advance(scanner)) {
        hs_bundle_line line = {.number = scanner->number};
        bool is_ours = split(scanner->line, margin, &line);
        /* A line added right at the end of a file is an edit. In a log it is someone else's. */
        if (arrlenu(excerpt->lines) > line_count && (excerpt->is_in_log || !is_ours))
            break;
        if (!is_ours)
            continue;
        if (!excerpt->lines && hs_text_is(line.key, "sum"))
            line_count = strtoull(line.value, NULL, 10);
        bytes += strlen(line.key) + strlen("=\n") + strlen(line.value);
        if (bytes > HS_BUNDLE_BYTES_MAX)
            return hs_error_say(err, -EFBIG, "the bundle is larger than %d MiB", HS_BUNDLE_BYTES_MAX >> 20);
        arrput(excerpt->lines, line);
    }
    return 1;
}

int hs_bundle_scan(hs_bundle_scanner *scanner, hs_bundle_excerpt *ret, hs_error *err) {
    if (!scanner->line)
        advance(scanner);
    const char *header = NULL;
    for (; scanner->line && !(header = find_header(scanner->line)); advance(scanner))
        scanner->has_seen_text |= *scanner->line != '\0';
    if (!header)
        return 0;

    log_margin margin = {.is_blank = header == scanner->line};
    for (const char *c = scanner->line; c < header; c++)
        margin.equals_count += *c == '=';
    hs_bundle_excerpt excerpt = {.header = header, .is_in_log = scanner->has_seen_text || !margin.is_blank};
    scanner->has_seen_text = true;

    int r = collect(scanner, margin, &excerpt, err);
    if (r < 0)
        arrfree(excerpt.lines);
    else
        *ret = excerpt;
    return r;
}
