/* SPDX-License-Identifier: Apache-2.0 */
/* The limits of one check, which its threads share, and the meter with which one search spends them. */
#pragma once

#include <hairspring/history.h>
#include <stdatomic.h>

#include "backends/history/memory.h"

typedef enum hs_halt {
    HS_HALT_NONE,
    HS_HALT_STEPS,
    HS_HALT_MEMORY,
    HS_HALT_TIME,
    HS_HALT_CANCELLED,
    HS_HALT_OUTRUN, /* an earlier key is invalid, so this one no longer matters */
} hs_halt;

typedef struct hs_allowance {
    const hs_history_options *options;
    uint64_t deadline_ms;
    atomic_uint_fast64_t memory_bytes;
    atomic_flag asking;
    _Atomic hs_halt halt; /* time or cancelled: these end the whole check */
    atomic_uint first_invalid;
} hs_allowance;

void hs_allowance_init(hs_allowance *allowance, const hs_history_options *options);

/* Looks at the clock and asks the caller. */
hs_halt hs_allowance_poll(hs_allowance *allowance);

/* Memory that grows with a search. It starts in a heap, so that a small search allocates nothing. */
typedef struct hs_buffer {
    void *bytes;
    size_t size;
    bool owned;
    struct hs_buffer *next;
} hs_buffer;

/* Starts as {allowance, steps_max, rank}. */
typedef struct hs_meter {
    hs_allowance *allowance;
    uint64_t steps_max;
    unsigned rank; /* compared with first_invalid */
    uint64_t steps, next_poll;
    hs_halt halt;
    hs_buffer *buffers;
} hs_meter;

/* Frees the buffers that grew. */
void hs_meter_done(hs_meter *meter);

void hs_meter_poll(hs_meter *meter);

/* Counts a step, and says whether to go on. */
static inline bool hs_meter_step(hs_meter *meter) {
    if (++meter->steps >= meter->next_poll)
        hs_meter_poll(meter);
    return !meter->halt;
}

/* Keeps the contents and leaves the rest undefined. On false the meter has halted. */
bool hs_buffer_grow(hs_buffer *buffer, hs_meter *meter, size_t size);

static inline bool hs_buffer_reserve(hs_buffer *buffer, hs_meter *meter, size_t size) {
    return size <= buffer->size || hs_buffer_grow(buffer, meter, HS_MAX(size, buffer->size * 2));
}

static inline hs_buffer hs_buffer_in(hs_heap *heap, size_t size) {
    return (hs_buffer){hs_heap_take(heap, size, 1), size};
}
