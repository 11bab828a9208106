/* SPDX-License-Identifier: Apache-2.0 */
/* What a history holds. Everything outside the library uses <hairspring/history.h> alone. */
#pragma once

#include <hairspring/history.h>

#include "backends/history/index.h"

/* An interned datum. Small integers are not here: their handles hold them. */
typedef struct hs_datum_entry {
    const void *bytes;
    size_t size;
    uint32_t hash;
    hs_datum_kind kind;
} hs_datum_entry;

typedef struct hs_data {
    hs_heap heap;
    HS_LIST(hs_datum_entry) entries; /* by handle, after HS_TRUE */
    hs_datum *slots;
    size_t slot_count;
} hs_data;

enum {
    HS_HISTORY_MESSAGE_BYTES = 768,
    HS_HISTORY_BRIEF_BYTES = 96, /* what a message spends on one datum */
};

struct hs_history {
    hs_data data;

    HS_LIST(hs_history_op) operations;
    uint32_t event_count;
    bool has_times;
    hs_heap process_heap;
    hs_index processes;
    hs_numbers open; /* by process number: its open operation, or HS_NONE */
    char error[HS_HISTORY_MESSAGE_BYTES];

    hs_heap check_heap; /* whatever the last check needed, its result included */
    hs_heap search_heap;
    hs_history_result result;
    char message[HS_HISTORY_MESSAGE_BYTES];
};

void hs_data_done(hs_data *data);

/* Whether the handle is one that this history could have made. */
bool hs_datum_exists(const hs_history *history, hs_datum datum);

/* A datum as text for a message. The text lasts to the end of the enclosing block. */
#define HS_BRIEF(history, datum)                                                                             \
    hs_datum_format(history, datum, (char[HS_HISTORY_BRIEF_BYTES]){0}, HS_HISTORY_BRIEF_BYTES)

/* "line 7", or "event 6" where there are no lines. */
const char *hs_history_place(const hs_history_mark *mark, char text[static 24]);
#define HS_PLACE(mark) hs_history_place(mark, (char[24]){0})
