/* SPDX-License-Identifier: Apache-2.0 */
/* Interns data. A handle with its top bit set is a small integer, biased so that handles sort as the
 * numbers do; any other after HS_TRUE is a place in the table. */
#include <math.h>

#include "backends/history/contents.h"
#include "backends/history/hash.h"
#include "backends/history/sort.h"

#define SMALL_FIRST UINT32_C(0x80000000)
#define SMALL_ZERO UINT32_C(0xc0000000)
#define SMALL_LIMIT INT64_C(0x40000000)
#define TABLE_FIRST (HS_TRUE + 1)

static const hs_datum_entry *entry_of(const hs_history *history, hs_datum datum) {
    static const hs_datum_entry none = {"", 0, 0, HS_DATUM_NIL};
    hs_datum at = datum - TABLE_FIRST;
    return at < history->data.entries.count ? &history->data.entries.items[at] : &none;
}

static void grow_slots(hs_data *data) {
    free(data->slots);
    size_t wanted = HS_MAX(data->slot_count * 2, 64);
    data->slots = hs_list_grow(NULL, &data->slot_count, wanted, sizeof *data->slots);
    memset(data->slots, 0, data->slot_count * sizeof *data->slots);
    for (size_t i = 0; i < data->entries.count; i++) {
        size_t at = data->entries.items[i].hash;
        while (data->slots[at & (data->slot_count - 1)])
            at++;
        data->slots[at & (data->slot_count - 1)] = (hs_datum)i + TABLE_FIRST;
    }
}

static hs_datum intern(hs_history *history, hs_datum_kind kind, const void *bytes, size_t size) {
    hs_data *data = &history->data;
    if (data->entries.count >= data->slot_count / 2)
        grow_slots(data);
    bytes = size ? bytes : "";
    uint32_t hash = hs_hash_bytes(kind, bytes, size);
    hs_datum *slot;
    for (size_t at = hash; *(slot = &data->slots[at & (data->slot_count - 1)]); at++) {
        const hs_datum_entry *old = &data->entries.items[*slot - TABLE_FIRST];
        if (old->hash == hash && old->kind == kind && old->size == size && !memcmp(old->bytes, bytes, size))
            return *slot;
    }
    void *copy = memcpy(hs_heap_take(&data->heap, size + 1, 1), bytes, size);
    *slot = (hs_datum)data->entries.count + TABLE_FIRST;
    HS_LIST_ADD(data->entries, {copy, size, hash, kind});
    return *slot;
}

void hs_data_done(hs_data *data) {
    hs_heap_done(&data->heap);
    free(data->entries.items);
    free(data->slots);
}

hs_datum hs_datum_integer(hs_history *history, int64_t number) {
    if (number >= -SMALL_LIMIT && number < SMALL_LIMIT)
        return (hs_datum)(number + SMALL_ZERO);
    return intern(history, HS_DATUM_INTEGER, &number, sizeof number);
}

/* The two zeroes are one datum, and so are all NaNs. */
hs_datum hs_datum_float(hs_history *history, double number) {
    number = isnan(number) ? NAN : number + 0.0;
    return intern(history, HS_DATUM_FLOAT, &number, sizeof number);
}

hs_datum hs_datum_string(hs_history *history, const char *text, size_t length) {
    return intern(history, HS_DATUM_STRING, text, length);
}

hs_datum hs_datum_keyword(hs_history *history, const char *text, size_t length) {
    return intern(history, HS_DATUM_KEYWORD, text, length);
}

hs_datum hs_datum_symbol(hs_history *history, const char *text, size_t length) {
    return intern(history, HS_DATUM_SYMBOL, text, length);
}

hs_datum hs_datum_vector(hs_history *history, const hs_datum *items, size_t count) {
    return intern(history, HS_DATUM_VECTOR, items, count * sizeof *items);
}

/* Rows are width items long. Sorts them by their first items, and keeps the last of each equal run. */
static hs_datum intern_sorted(hs_history *history, hs_datum_kind kind, const hs_datum *rows, size_t count,
                              size_t width) {
    HS_LIST(uint64_t) order = {0};
    hs_numbers kept = {0};
    HS_LIST_RESERVE(order, 2 * count);
    HS_LIST_RESERVE(kept, count * width);
    for (size_t i = 0; i < count; i++)
        order.items[i] = (uint64_t)rows[i * width] << 32 | i;
    hs_sort_by_high_half(order.items, order.items + count, count);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || order.items[i] >> 32 != order.items[i + 1] >> 32)
            for (size_t j = 0; j < width; j++)
                kept.items[kept.count++] = rows[(uint32_t)order.items[i] * width + j];
    hs_datum datum = intern(history, kind, kept.items, kept.count * sizeof *kept.items);
    free(order.items);
    free(kept.items);
    return datum;
}

hs_datum hs_datum_set(hs_history *history, const hs_datum *items, size_t count) {
    return intern_sorted(history, HS_DATUM_SET, items, count, 1);
}

hs_datum hs_datum_map(hs_history *history, const hs_datum *items, size_t count) {
    return intern_sorted(history, HS_DATUM_MAP, items, count / 2, 2);
}

bool hs_datum_exists(const hs_history *history, hs_datum datum) {
    return datum >= SMALL_FIRST || datum < history->data.entries.count + TABLE_FIRST;
}

hs_datum_kind hs_datum_kind_of(const hs_history *history, hs_datum datum) {
    if (datum >= SMALL_FIRST)
        return HS_DATUM_INTEGER;
    return datum == HS_FALSE || datum == HS_TRUE ? HS_DATUM_BOOLEAN : entry_of(history, datum)->kind;
}

int64_t hs_datum_as_integer(const hs_history *history, hs_datum datum) {
    if (datum >= SMALL_FIRST)
        return (int64_t)datum - SMALL_ZERO;
    const hs_datum_entry *entry = entry_of(history, datum);
    return entry->kind == HS_DATUM_INTEGER ? *(const int64_t *)entry->bytes : 0;
}

double hs_datum_as_float(const hs_history *history, hs_datum datum) {
    const hs_datum_entry *entry = entry_of(history, datum);
    return entry->kind == HS_DATUM_FLOAT ? *(const double *)entry->bytes : 0;
}

static bool has_text(const hs_datum_entry *entry) {
    return entry->kind >= HS_DATUM_STRING && entry->kind <= HS_DATUM_SYMBOL;
}

const char *hs_datum_text(const hs_history *history, hs_datum datum, size_t *length) {
    const hs_datum_entry *entry = entry_of(history, datum);
    if (length)
        *length = has_text(entry) ? entry->size : 0;
    return has_text(entry) ? entry->bytes : "";
}

const hs_datum *hs_datum_items(const hs_history *history, hs_datum datum, size_t *count) {
    static const hs_datum none[1];
    const hs_datum_entry *entry = entry_of(history, datum);
    *count = entry->kind >= HS_DATUM_VECTOR ? entry->size / sizeof(hs_datum) : 0;
    return *count ? entry->bytes : none;
}

/* Words are short and most differ at once, so a loop beats two calls into libc. */
bool hs_datum_is(const hs_history *history, hs_datum datum, const char *text) {
    const hs_datum_entry *entry = entry_of(history, datum);
    const char *bytes = entry->bytes;
    size_t at = 0;
    while (at < entry->size && text[at] && text[at] == bytes[at])
        at++;
    return at == entry->size && !text[at] && has_text(entry);
}
