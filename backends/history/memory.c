/* SPDX-License-Identifier: Apache-2.0 */
/* Growable arrays and an arena. */
#include "backends/history/memory.h"

#include <stdio.h>

enum {
    BLOCK_BYTES_MIN = 16 << 10,
    BLOCK_BYTES_MAX = 1 << 20, /* unless one request is larger */
};

typedef struct hs_heap_block {
    struct hs_heap_block *older;
    max_align_t bytes[];
} block;

static void *checked(void *pointer) {
    if (!pointer) {
        fputs("hairspring: out of memory for a history\n", stderr);
        abort();
    }
    return pointer;
}

void *hs_list_grow(void *items, size_t *capacity, size_t count, size_t size) {
    *capacity = HS_MAX(HS_MAX(count, 16), *capacity * 2);
    return checked(reallocarray(items, *capacity, size));
}

void *hs_heap_take(hs_heap *heap, size_t count, size_t size) {
    size_t bytes = (count * size + _Alignof(max_align_t) - 1) & -_Alignof(max_align_t);
    if (!heap->block || bytes > heap->size - heap->used) {
        size_t usual = HS_MIN(HS_MAX(heap->size * 2, BLOCK_BYTES_MIN), BLOCK_BYTES_MAX);
        size_t room = HS_MAX(usual, bytes);
        block *fresh = checked(malloc(sizeof *fresh + room));
        fresh->older = heap->block;
        *heap = (hs_heap){fresh, 0, room};
    }
    void *taken = (char *)heap->block->bytes + heap->used;
    heap->used += bytes;
    return memset(taken, 0, bytes);
}

static void free_blocks(block *newest) {
    while (newest) {
        block *older = newest->older;
        free(newest);
        newest = older;
    }
}

void hs_heap_clear(hs_heap *heap) {
    if (heap->block)
        free_blocks(HS_TAKE(heap->block->older));
    heap->used = 0;
}

void hs_heap_done(hs_heap *heap) {
    free_blocks(heap->block);
    *heap = (hs_heap){0};
}
