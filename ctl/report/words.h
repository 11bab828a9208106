/* SPDX-License-Identifier: Apache-2.0 */
/* Values as people read them, and words as shells read them. */
#pragma once

#include "protocol/base/value.h"

/* Returned by value, so that one can stand in a list of arguments: hs_counted(n, "trial").text */
typedef struct hs_phrase {
    char text[64];
} hs_phrase;

/* "1 trial", "2 trials". */
hs_phrase hs_counted(uint64_t count, const char *noun);

/* "1.5 MiB". */
hs_phrase hs_sized(uint64_t bytes);

/* Milliseconds since 1970 as local time, to the second. */
hs_phrase hs_local_time(uint64_t epoch_ms);

/* The caller frees what these return. */

/* word as a shell must be given it. What would not survive cleaning is spelt in $'...' escapes. */
char *hs_shell_word(const char *word);

/* The strings of a JSON array as shell words, between spaces. */
char *hs_shell_words(json_object *words);
