/* SPDX-License-Identifier: Apache-2.0 */
/* What the writer and the reader of bundles share. */
#pragma once

#include <stdbool.h>
#include <string.h>

#define HS_BUNDLE_KEY_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-/%"

/* Indexed by hs_choice_class. */
#define HS_BUNDLE_CLASS_LETTERS "fos"

/* Whether text is "v" and digits, as the last word of a header is. */
static inline bool hs_bundle_is_version(const char *text) {
    return text[0] == 'v' && text[1] && !text[1 + strspn(text + 1, "0123456789")];
}

/* The value of the sum line, for the whole lines that follow it. The caller frees it. */
char *hs_bundle_sum(const char *header, const char *body);
