/* SPDX-License-Identifier: Apache-2.0 */
/* A slot holds a record's hash above its number plus one, so a probe seldom touches another record. */
#include "backends/history/records.h"

#include "backends/history/hash.h"

enum {
    SLOTS_MIN = 32,
    FAN_BITS = 2,
    FAN = 1 << FAN_BITS,
};

hs_records *hs_records_new(hs_heap *heap, hs_meter *meter, size_t width) {
    hs_records *records = HS_HEAP_NEW(heap, hs_records, 1);
    *records = (hs_records){meter,
                            width,
                            0,
                            SLOTS_MIN - 1,
                            hs_buffer_in(heap, HS_MAX(width, SLOTS_MIN) * sizeof(uint64_t)),
                            hs_buffer_in(heap, SLOTS_MIN * sizeof(uint64_t))};
    return records;
}

static uint32_t hash_of(const hs_records *records, const uint64_t *record) {
    uint64_t hash = 1;
    for (size_t i = 0; i < records->width; i++)
        hash = hs_hash_word(hash, record[i]);
    return (uint32_t)hs_hash_word(hash, 0);
}

static bool grow_slots(hs_records *records) {
    size_t size = records->slots.size * (records->mask < 1 << 14 ? 4 : 2);
    if (!hs_buffer_grow(&records->slots, records->meter, size))
        return false;
    uint64_t *slots = memset(records->slots.bytes, 0, size);
    records->mask = (uint32_t)(size / sizeof *slots - 1);
    for (uint32_t number = 0; number < records->count; number++) {
        uint32_t hash = hash_of(records, hs_records_get(records, number)), at = hash;
        while (slots[at & records->mask])
            at++;
        slots[at & records->mask] = (uint64_t)hash << 32 | (number + 1);
    }
    return true;
}

static bool are_equal(const uint64_t *a, const uint64_t *b, size_t width) {
    for (size_t i = 0; i < width; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

uint32_t hs_records_add(hs_records *records, const uint64_t *record) {
    if (records->count > records->mask / 2 && !grow_slots(records))
        return 0;
    uint64_t *slots = records->slots.bytes, *slot;
    uint32_t hash = hash_of(records, record);
    for (uint32_t at = hash; *(slot = &slots[at & records->mask]); at++)
        if (*slot >> 32 == hash &&
            are_equal(hs_records_get(records, (uint32_t)*slot - 1), record, records->width))
            return (uint32_t)*slot - 1;

    size_t size = records->width * sizeof *record;
    if (!hs_buffer_reserve(&records->words, records->meter, (records->count + 1) * size))
        return 0;
    memcpy((char *)records->words.bytes + records->count * size, record, size);
    *slot = (uint64_t)hash << 32 | ++records->count;
    return records->count - 1;
}

typedef union node {
    uint32_t children[FAN];
    uint64_t words[FAN / 2];
} node;

static node node_of(const hs_arrays *arrays, uint32_t number) {
    node found;
    memcpy(&found, hs_records_get(arrays->nodes, number), sizeof found);
    return found;
}

hs_arrays hs_arrays_new(hs_heap *heap, hs_meter *meter, size_t length) {
    hs_arrays arrays = {hs_records_new(heap, meter, FAN / 2)};
    hs_records_add(arrays.nodes, (node){0}.words);
    while ((size_t)FAN << arrays.top_shift < length)
        arrays.top_shift += FAN_BITS;
    return arrays;
}

uint32_t hs_arrays_get(const hs_arrays *arrays, uint32_t array, uint32_t index) {
    for (int shift = arrays->top_shift; shift >= 0 && array; shift -= FAN_BITS)
        array = node_of(arrays, array).children[(index >> shift) % FAN];
    return array;
}

static uint32_t set_below(const hs_arrays *arrays, uint32_t number, int shift, uint32_t index,
                          uint32_t value) {
    node copy = node_of(arrays, number);
    uint32_t *child = &copy.children[(index >> shift) % FAN];
    *child = shift ? set_below(arrays, *child, shift - FAN_BITS, index, value) : value;
    return hs_records_add(arrays->nodes, copy.words);
}

uint32_t hs_arrays_set(const hs_arrays *arrays, uint32_t array, uint32_t index, uint32_t value) {
    return set_below(arrays, array, arrays->top_shift, index, value);
}

static uint32_t build(const hs_arrays *arrays, int shift, const uint32_t *items, size_t count) {
    node made = {0};
    size_t span = (size_t)1 << shift;
    for (size_t i = 0; i < FAN && i * span < count; i++)
        made.children[i] =
            shift ? build(arrays, shift - FAN_BITS, items + i * span, count - i * span) : items[i];
    return made.words[0] | made.words[1] ? hs_records_add(arrays->nodes, made.words) : 0;
}

uint32_t hs_arrays_of(const hs_arrays *arrays, const uint32_t *items, size_t count) {
    return build(arrays, arrays->top_shift, items, count);
}
