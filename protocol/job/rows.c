/* SPDX-License-Identifier: Apache-2.0 */
/* A packed row is its numbers in this machine's byte order, and then its texts, each with a NUL. */
#include "protocol/job/rows.h"

#include "protocol/base/containers.h"

#define NUMBERS_BYTES offsetof(hs_row, verdict)

void hs_row_pack(const hs_row *row, char **bytes) {
    HS_APPEND(*bytes, row, NUMBERS_BYTES);
    const char *const texts[] = {row->verdict, row->reason, row->identity, row->message, row->marks};
    for (size_t i = 0; i < HS_COUNT(texts); i++)
        HS_APPEND(*bytes, texts[i], strlen(texts[i]) + 1);
}

bool hs_row_unpack(const char **at, const char *end, hs_row *ret) {
    if ((size_t)(end - *at) < NUMBERS_BYTES)
        return false;
    memcpy(ret, *at, NUMBERS_BYTES);
    const char *next = *at + NUMBERS_BYTES;
    const char **const texts[] = {&ret->verdict, &ret->reason, &ret->identity, &ret->message, &ret->marks};
    for (size_t i = 0; i < HS_COUNT(texts); i++) {
        const char *last = memchr(next, '\0', (size_t)(end - next));
        if (!last)
            return false;
        *texts[i] = next;
        next = last + 1;
    }
    *at = next;
    return true;
}
