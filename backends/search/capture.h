/* SPDX-License-Identifier: Apache-2.0 */
/* The start and the end of a stream of any length. */
#pragma once

#include "protocol/base/macro.h"

enum {
    HS_CAPTURE_HEAD_BYTES = 4 << 10,
    HS_CAPTURE_TAIL_BYTES = 12 << 10,
};

/* Empty when size is 0. */
typedef struct hs_capture {
    uint64_t size;
    char head[HS_CAPTURE_HEAD_BYTES];
    char tail[HS_CAPTURE_TAIL_BYTES]; /* a ring */
} hs_capture;

void hs_capture_add(hs_capture *capture, const char *bytes, size_t size);

/* Clean text, which says how much was left out. The caller frees it. */
char *hs_capture_text(const hs_capture *capture);

/* The last line of text that is not blank, or "". The caller frees it. */
char *hs_last_line(const char *text);
