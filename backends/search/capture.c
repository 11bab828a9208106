/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps the start and the end of an executor's output. */
#include "backends/search/capture.h"

#include <inttypes.h>

#include "protocol/base/containers.h"
#include "protocol/base/text.h"

static size_t ring_place(uint64_t offset) {
    return (offset - HS_CAPTURE_HEAD_BYTES) % HS_CAPTURE_TAIL_BYTES;
}

void hs_capture_add(hs_capture *capture, const char *bytes, size_t size) {
    while (size > 0) {
        bool in_head = capture->size < sizeof capture->head;
        size_t place = in_head ? capture->size : ring_place(capture->size);
        size_t piece = HS_MIN(size, (in_head ? sizeof capture->head : sizeof capture->tail) - place);
        memcpy((in_head ? capture->head : capture->tail) + place, bytes, piece);
        capture->size += piece;
        bytes += piece;
        size -= piece;
    }
}

char *hs_capture_text(const hs_capture *capture) {
    uint64_t offset = HS_MIN(capture->size, sizeof capture->head);
    HS_AUTO_ARRAY char *bytes = NULL;
    HS_APPEND(bytes, capture->head, offset);
    if (capture->size - offset > sizeof capture->tail) {
        uint64_t omitted = capture->size - offset - sizeof capture->tail;
        HS_AUTO_FREE char *gap = hs_format("\n[%" PRIu64 " byte%s left out]\n", omitted, hs_plural(omitted));
        HS_APPEND(bytes, gap, strlen(gap));
        offset += omitted;
    }
    for (; offset < capture->size; offset++)
        arrput(bytes, capture->tail[ring_place(offset)]);
    return hs_text_clean(bytes ?: "", arrlenu(bytes), HS_TEXT_BLOCK);
}

char *hs_last_line(const char *text) {
    size_t end = strlen(text);
    while (end > 0 && strchr(" \t\n", text[end - 1]))
        end--;
    const char *newline = memrchr(text, '\n', end);
    const char *start = newline ? newline + 1 : text;
    return hs_text_clean(start, (size_t)(text + end - start), HS_TEXT_LINE);
}
