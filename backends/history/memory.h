/* SPDX-License-Identifier: Apache-2.0 */
/* Growable arrays and an arena. The library is linked into users' programs, so it has its own, and needs
 * nothing but libc. Both abort when memory runs out; a search, which may grow without end, uses neither. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "protocol/base/macro.h"

#define HS_LIST(type)                                                                                        \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

typedef HS_LIST(uint32_t) hs_numbers;

__attribute__((returns_nonnull)) void *hs_list_grow(void *items, size_t *capacity, size_t count, size_t size);

#define HS_LIST_RESERVE(list, wanted)                                                                        \
    ((wanted) > (list).capacity || !(list).items                                                             \
         ? (void)((list).items = hs_list_grow((list).items, &(list).capacity, wanted, sizeof *(list).items)) \
         : (void)0)

#define HS_LIST_ADD(list, ...)                                                                               \
    do {                                                                                                     \
        __typeof__(*(list).items) item_ = __VA_ARGS__;                                                       \
        HS_LIST_RESERVE(list, (list).count + 1);                                                             \
        (list).items[(list).count++] = item_;                                                                \
    } while (0)

/* Memory that is given back all at once. It starts zeroed. */
typedef struct hs_heap {
    struct hs_heap_block *block;
    size_t used, size; /* of the newest block */
} hs_heap;

/* Zeroed, and aligned as malloc aligns. */
__attribute__((returns_nonnull)) void *hs_heap_take(hs_heap *heap, size_t count, size_t size);
#define HS_HEAP_NEW(heap, type, count) ((type *)hs_heap_take(heap, count, sizeof(type)))

/* Takes everything back, and keeps the newest block for the next use. */
void hs_heap_clear(hs_heap *heap);
void hs_heap_done(hs_heap *heap);
