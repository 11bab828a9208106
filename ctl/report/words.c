/* SPDX-License-Identifier: Apache-2.0 */
/* Counts, times and shell quoting. */
#include "ctl/report/words.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

hs_phrase hs_counted(uint64_t count, const char *noun) {
    hs_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " %s%s", count, noun, hs_plural(count));
    return phrase;
}

hs_phrase hs_sized(uint64_t bytes) {
    hs_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%.1f MiB", (double)bytes / HS_MIB);
    return phrase;
}

hs_phrase hs_local_time(uint64_t epoch_ms) {
    hs_phrase phrase = {"?"};
    time_t seconds = (time_t)(epoch_ms / 1000);
    struct tm parts;
    if (localtime_r(&seconds, &parts))
        (void)strftime(phrase.text, sizeof phrase.text, "%F %T", &parts);
    return phrase;
}

static bool needs_no_quotes(const char *word) {
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_@%+=:,./-", *at))
            return false;
    return *word && *word != '='; /* zsh expands a leading = */
}

static void put_quoted(FILE *file, const char *word) {
    fputc('\'', file);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", file);
        else
            fputc(*word, file);
    fputc('\'', file);
}

static void put_escaped(FILE *file, const char *word) {
    fputs("$'", file);
    for (const unsigned char *at = (const unsigned char *)word; *at; at++)
        if (*at == '\n')
            fputs("\\n", file);
        else if (*at == '\'' || *at == '\\')
            fprintf(file, "\\%c", *at);
        else
            fprintf(file, isprint(*at) ? "%c" : "\\%03o", *at);
    fputc('\'', file);
}

static void put_word(FILE *file, const char *word) {
    HS_AUTO_FREE char *clean = hs_text_line(word);
    if (needs_no_quotes(word))
        fputs(word, file);
    else if (hs_text_is(clean, word))
        put_quoted(file, word);
    else
        put_escaped(file, word);
}

char *hs_shell_words(json_object *words) {
    char *text = NULL;
    size_t size = 0;
    FILE *file = hs_allocated(open_memstream(&text, &size));
    HS_VALUE_FOREACH(word, words) {
        fputs(word_index > 0 ? " " : "", file);
        put_word(file, hs_value_text(word) ?: "");
    }
    return hs_allocated(fclose(file) == 0 ? text : NULL);
}

char *hs_shell_word(const char *word) {
    HS_AUTO_VALUE json_object *words = hs_new_array();
    hs_push(words, hs_new_text(word));
    return hs_shell_words(words);
}
