/* SPDX-License-Identifier: Apache-2.0 */
/* Making untrusted bytes safe to show, and reading numbers. */
#pragma once

#include <string.h>

#include "protocol/base/macro.h"

typedef enum hs_text_shape {
    HS_TEXT_LINE,  /* one line */
    HS_TEXT_BLOCK, /* keeps newlines and tabs */
} hs_text_shape;

/* Returns valid UTF-8 that cannot steer a terminal: control, format and separator characters become
 * spaces, and bytes that are not UTF-8 become U+FFFD. The caller frees it. */
char *hs_text_clean(const char *bytes, size_t size, hs_text_shape shape);

static inline char *hs_text_line(const char *text) {
    return hs_text_clean(text, strlen(text), HS_TEXT_LINE);
}

/* Whether cleaning a line turns this code point into a space. */
bool hs_text_is_invisible(int32_t character);

/* Copies as much of text as fits in room bytes with its NUL, and never half a character. */
void hs_text_copy(char *to, size_t room, const char *text);

bool hs_text_is_utf8(const char *bytes, size_t size);

static inline bool hs_text_is(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

/* What follows prefix in text, or NULL if text does not start with it. */
const char *hs_text_after(const char *text, const char *prefix);
bool hs_text_ends_with(const char *text, const char *suffix);

/* Joins an array of strings. The caller frees the text. */
char *hs_text_join(char *const *texts, const char *separator);

/* Digits only, in base 10 or 16: no sign, space or prefix. -EINVAL or -ERANGE otherwise. */
int hs_text_to_u64(const char *text, int base, uint64_t *ret);

/* "s" unless count is 1. */
static inline const char *hs_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
