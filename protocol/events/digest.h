/* SPDX-License-Identifier: Apache-2.0 */
/* A ledger as bytes, for its way from an executor to the coordinator. */
#pragma once

#include <string.h>

#include "protocol/events/ledger.h"

enum {
    HS_EVENTS_ENCODED_BYTES_MAX = 5 << 20
};

typedef struct hs_events_head {
    uint64_t work;
    uint16_t is_degraded;
    uint16_t lacks_report;
    uint32_t is_perturbing;
} hs_events_head;

typedef struct hs_bytes {
    const char *start;
    size_t size;
} hs_bytes;

static inline hs_bytes hs_bytes_of(const char *text) {
    return (hs_bytes){text, text ? strlen(text) : 0};
}

/* One property. The texts are borrowed, and are not to be trusted. */
typedef struct hs_events_row {
    hs_bytes id, message, file, function;
    uint32_t line;
    hs_property_type type;
    bool has_conflict;
    uint64_t trues;
    uint64_t falses;
} hs_events_row;

/* Appends to an array. */
void hs_events_encode(const hs_ledger *ledger, uint8_t **bytes);

/* The same in parts, for a backend that has no ledger: a head, and then rows. Long texts are cut. */
void hs_events_encode_head(hs_events_head head, uint8_t **bytes);
void hs_events_encode_row(const hs_events_row *row, uint8_t **bytes);

/* Each takes its part off the front of *rest: the head, and then rows. False at the end, or at nonsense. */
bool hs_events_decode_head(hs_bytes *rest, hs_events_head *ret);
bool hs_events_decode_row(hs_bytes *rest, hs_events_row *ret);
