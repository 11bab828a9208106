/* SPDX-License-Identifier: Apache-2.0 */
/* A head, and then for each property its numbers and its four texts, unaligned. */
#include "protocol/events/digest.h"

#include "protocol/base/containers.h"

enum {
    TEXT_COUNT = 4
};

typedef struct numbers {
    uint64_t trues;
    uint64_t falses;
    uint32_t line;
    uint16_t type;
    uint16_t has_conflict;
    uint16_t sizes[TEXT_COUNT];
} numbers;

static const size_t text_limits[TEXT_COUNT] = {HS_EVENT_ID_BYTES_MAX, HS_EVENT_MESSAGE_BYTES_MAX,
                                               HS_EVENT_FILE_BYTES_MAX, HS_EVENT_FUNCTION_BYTES_MAX};

_Static_assert(sizeof(hs_events_head) +
                       HS_LEDGER_PROPERTIES_MAX *
                           (sizeof(numbers) + HS_EVENT_ID_BYTES_MAX + HS_EVENT_MESSAGE_BYTES_MAX +
                            HS_EVENT_FILE_BYTES_MAX + HS_EVENT_FUNCTION_BYTES_MAX) <=
                   HS_EVENTS_ENCODED_BYTES_MAX,
               "a full ledger must fit");

void hs_events_encode_head(hs_events_head head, uint8_t **bytes) {
    HS_APPEND(*bytes, &head, sizeof head);
}

void hs_events_encode_row(const hs_events_row *row, uint8_t **bytes) {
    const hs_bytes texts[TEXT_COUNT] = {row->id, row->message, row->file, row->function};
    numbers fixed = {row->trues, row->falses, row->line, (uint16_t)row->type, row->has_conflict};
    for (size_t i = 0; i < TEXT_COUNT; i++)
        fixed.sizes[i] = (uint16_t)HS_MIN(texts[i].size, text_limits[i]);
    HS_APPEND(*bytes, &fixed, sizeof fixed);
    for (size_t i = 0; i < TEXT_COUNT; i++)
        HS_APPEND(*bytes, texts[i].start, fixed.sizes[i]);
}

static void encode_entry(const hs_ledger_entry *entry, uint8_t **bytes) {
    hs_events_row row = {
        .id = hs_bytes_of(entry->id),
        .message = hs_bytes_of(entry->message),
        .file = hs_bytes_of(entry->file),
        .function = hs_bytes_of(entry->function),
        .line = entry->line,
        .type = entry->type,
        .has_conflict = entry->other_type != HS_PROPERTY_TYPE_COUNT,
        .trues = entry->trues,
        .falses = entry->falses,
    };
    /* Version 1 counts every visit to a point as true. Here reaching an unreachable one is false. */
    if (entry->type == HS_PROPERTY_REACHABLE || entry->type == HS_PROPERTY_UNREACHABLE) {
        uint64_t hits = hs_count_sum(entry->trues, entry->falses);
        row.trues = entry->type == HS_PROPERTY_REACHABLE ? hits : 0;
        row.falses = hits - row.trues;
    }
    hs_events_encode_row(&row, bytes);
}

void hs_events_encode(const hs_ledger *ledger, uint8_t **bytes) {
    hs_events_head head = {
        .work = ledger->work,
        .is_degraded = *ledger->degraded && !ledger->lacks_report,
        .lacks_report = ledger->lacks_report,
        .is_perturbing = ledger->is_perturbing,
    };
    hs_events_encode_head(head, bytes);
    for (size_t i = 0; i < ledger->entry_count; i++)
        if (ledger->entries[i].type != HS_PROPERTY_TYPE_COUNT)
            encode_entry(&ledger->entries[i], bytes);
}

static bool split_off(hs_bytes *rest, size_t size, hs_bytes *ret) {
    if (rest->size < size)
        return false;
    *ret = (hs_bytes){rest->start, size};
    *rest = (hs_bytes){rest->start + size, rest->size - size};
    return true;
}

static bool copy_off(hs_bytes *rest, void *to, size_t size) {
    hs_bytes part;
    return split_off(rest, size, &part) && memcpy(to, part.start, size);
}

bool hs_events_decode_head(hs_bytes *rest, hs_events_head *ret) {
    return copy_off(rest, ret, sizeof *ret);
}

bool hs_events_decode_row(hs_bytes *rest, hs_events_row *ret) {
    numbers row;
    if (!copy_off(rest, &row, sizeof row) || row.type >= HS_PROPERTY_TYPE_COUNT || row.sizes[0] == 0)
        return false;
    *ret = (hs_events_row){.line = row.line,
                           .type = row.type,
                           .has_conflict = row.has_conflict,
                           .trues = row.trues,
                           .falses = row.falses};
    hs_bytes *texts[TEXT_COUNT] = {&ret->id, &ret->message, &ret->file, &ret->function};
    for (size_t i = 0; i < TEXT_COUNT; i++)
        if (row.sizes[i] > text_limits[i] || !split_off(rest, row.sizes[i], texts[i]))
            return false;
    return true;
}
