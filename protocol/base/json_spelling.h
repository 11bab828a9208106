/* SPDX-License-Identifier: Apache-2.0 */
/* Even json-c's strict mode lets in duplicate keys, NaN, single quotes and odd numbers, and it rounds a
 * number that is too large. This finds those. */
#pragma once

#include "protocol/base/error.h"

typedef struct hs_json_spelling {
    int depth;
    size_t keys;
    bool has_negative_zero;
    bool has_huge_integer; /* beyond 64 bits */
    bool has_huge_real;
} hs_json_spelling;

/* text is a document that json-c took, with a NUL after it. If RFC 8259 has no such token, returns -EINVAL
 * with a message that starts "a misspelt", for the caller to introduce. */
int hs_json_spelling_read(const char *text, size_t size, hs_json_spelling *ret, hs_error *err);
