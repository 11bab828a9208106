/* SPDX-License-Identifier: Apache-2.0 */
/* A radix sort, a byte at a time. */
#include "backends/history/sort.h"

#include <stdbool.h>
#include <string.h>

enum {
    RADIX_COUNT_MIN = 128 /* and most of what is sorted here is nearly in order */
};

static void insertion_sort(uint64_t *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1] >> 32 > item >> 32; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sort_by_byte(uint64_t *items, uint64_t *spare, size_t count, int shift) {
    size_t starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(uint8_t)(items[i] >> shift) + 1]++;
    for (size_t i = 1; i < 256; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++)
        spare[starts[(uint8_t)(items[i] >> shift)]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
}

void hs_sort_by_high_half(uint64_t *items, uint64_t *spare, size_t count) {
    if (count < RADIX_COUNT_MIN) {
        insertion_sort(items, count);
        return;
    }
    uint64_t differing = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= items[i] ^ items[0];
        sorted &= items[i - 1] >> 32 <= items[i] >> 32;
    }
    for (int shift = 32; shift < 64 && !sorted; shift += 8)
        if ((uint8_t)(differing >> shift))
            sort_by_byte(items, spare, count, shift);
}
