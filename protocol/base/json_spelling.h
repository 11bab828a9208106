/* SPDX-License-Identifier: Apache-2.0 */
/* Even json-c's strict mode lets in duplicate keys, NaN, single quotes and odd numbers, and it rounds a
 * number that is too large. This finds those. */
#pragma once

#include "protocol/base/macro.h"

typedef struct hs_json_spelling {
    int depth;
    size_t keys;
    size_t last_token; /* its offset, which is that of the fault if there is one */
    bool has_negative_zero;
    bool has_huge_integer; /* beyond 64 bits */
    bool has_huge_real;
} hs_json_spelling;

/* text is a document that json-c took, with a NUL after it. False if RFC 8259 has no such token. */
bool hs_json_spelling_read(const char *text, size_t size, hs_json_spelling *ret);
