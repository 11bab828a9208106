/* SPDX-License-Identifier: Apache-2.0 */
/* Interns the records of a search, so that a number stands for a whole state and equal numbers mean equal
 * states, exactly. Once memory has run out every record gets number 0; the meter then says so. */
#pragma once

#include "backends/history/budget.h"

typedef struct hs_records {
    hs_meter *meter;
    size_t width; /* in 64-bit words */
    uint32_t count, mask;
    hs_buffer words, slots;
} hs_records;

hs_records *hs_records_new(hs_heap *heap, hs_meter *meter, size_t width);

/* The record's number, which is the old count if it is new. */
uint32_t hs_records_add(hs_records *records, const uint64_t *record);

/* Lasts until the next record is added. */
static inline const uint64_t *hs_records_get(const hs_records *records, uint32_t number) {
    return (const uint64_t *)records->words.bytes + number * records->width;
}

/* Arrays of 32-bit numbers, all of one length, as trees that share what they have in common. An array is
 * known by the number of its root, and 0 is the array of zeroes. */
typedef struct hs_arrays {
    hs_records *nodes;
    int top_shift;
} hs_arrays;

hs_arrays hs_arrays_new(hs_heap *heap, hs_meter *meter, size_t length);
uint32_t hs_arrays_get(const hs_arrays *arrays, uint32_t array, uint32_t index);
uint32_t hs_arrays_set(const hs_arrays *arrays, uint32_t array, uint32_t index, uint32_t value);

/* The array that starts with these items and goes on with zeroes. */
uint32_t hs_arrays_of(const hs_arrays *arrays, const uint32_t *items, size_t count);
