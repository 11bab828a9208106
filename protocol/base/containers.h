/* SPDX-License-Identifier: Apache-2.0 */
/* Growable arrays and hash maps, from stb_ds: arrput, arrlenu, hmput, shget and the rest.
 * A pointer that a header calls "an array" is one of these, and NULL is the empty array.
 * A map iterates in insertion order as long as nothing is deleted from it. */
#pragma once

#include <string.h>

#include "protocol/base/alloc.h"

#define STBDS_REALLOC(context, pointer, size) hs_realloc(pointer, size)
#define STBDS_FREE(context, pointer) free(pointer)
#include <stb/stb_ds.h>

/* Declares item as a pointer to each element in turn. The array must not grow meanwhile. */
#define HS_FOREACH(item, array)                                                                              \
    for (__typeof__((array)[0]) *(item) = (array); (item) && (item) < (array) + arrlenu(array); (item)++)

/* Appends count elements copied from items. */
#define HS_APPEND(array, items, count)                                                                       \
    do {                                                                                                     \
        size_t count_ = (count);                                                                             \
        if (count_ > 0)                                                                                      \
            memcpy(arraddnptr(array, count_), items, count_ * sizeof *(array));                              \
    } while (0)

/* Takes an item out of an array, if it is there, and keeps the order of the rest. It looks from the end. */
#define HS_REMOVE(array, item)                                                                               \
    do {                                                                                                     \
        size_t end_ = arrlenu(array);                                                                        \
        while (end_ > 0 && (array)[end_ - 1] != (item))                                                      \
            end_--;                                                                                          \
        if (end_ > 0)                                                                                        \
            arrdel(array, end_ - 1);                                                                         \
    } while (0)

/* Empties an array and keeps its memory. */
#define HS_CLEAR(array) ((array) ? (void)(stbds_header(array)->length = 0) : (void)0)

static inline void hs_array_freep(void *pointer) {
    void *array = *(void **)pointer;
    if (array)
        free(stbds_header(array));
}
#define HS_AUTO_ARRAY HS_CLEANUP(hs_array_freep)

/* Frees an array of strings and the strings. */
static inline void hs_texts_free(char **texts) {
    HS_FOREACH(text, texts)
        free(*text);
    arrfree(texts);
}
HS_DEFINE_CLEANUP(char **, hs_texts_free)
#define HS_AUTO_TEXTS HS_CLEANUP(hs_texts_freep)
