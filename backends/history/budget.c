/* SPDX-License-Identifier: Apache-2.0 */
/* A small check makes no system call here, since a model checker may run one for every state. */
#include "backends/history/budget.h"

#include <limits.h>
#include <time.h>
#include <unistd.h>

enum {
    STEPS_PER_POLL = 2048
};

#define ALWAYS_AFFORDABLE_BYTES (16 * HS_MIB)

/* Tables number their records with 32 bits, and none has records under 8 bytes. */
#define BUFFER_BYTES_MAX (8 * HS_GIB)

static uint64_t now_ms(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void hs_allowance_init(hs_allowance *allowance, const hs_history_options *options) {
    *allowance = (hs_allowance){.options = options, .asking = ATOMIC_FLAG_INIT, .first_invalid = UINT_MAX};
    if (options->time_ms_max)
        allowance->deadline_ms = now_ms() + HS_MIN(options->time_ms_max, UINT64_MAX / 2);
}

hs_halt hs_allowance_poll(hs_allowance *allowance) {
    const hs_history_options *options = allowance->options;
    if (!allowance->halt && allowance->deadline_ms && now_ms() > allowance->deadline_ms)
        allowance->halt = HS_HALT_TIME;
    if (!allowance->halt && options->cancelled && !atomic_flag_test_and_set(&allowance->asking)) {
        if (options->cancelled(options->context))
            allowance->halt = HS_HALT_CANCELLED;
        atomic_flag_clear(&allowance->asking);
    }
    return allowance->halt;
}

void hs_meter_poll(hs_meter *meter) {
    /* The first step only sets the alarm. */
    if (!meter->halt && meter->next_poll)
        meter->halt = hs_allowance_poll(meter->allowance);
    if (!meter->halt && meter->rank > meter->allowance->first_invalid)
        meter->halt = HS_HALT_OUTRUN;
    if (!meter->halt && meter->steps > meter->steps_max)
        meter->halt = HS_HALT_STEPS;
    meter->next_poll = HS_MIN(meter->steps + STEPS_PER_POLL - 1, meter->steps_max) + 1;
}

static bool is_affordable(const hs_allowance *allowance, uint64_t bytes) {
    if (allowance->options->memory_bytes_max)
        return bytes <= allowance->options->memory_bytes_max;
    return bytes <= ALWAYS_AFFORDABLE_BYTES ||
           bytes <= (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 2;
}

bool hs_buffer_grow(hs_buffer *buffer, hs_meter *meter, size_t size) {
    size_t more = size - (buffer->owned ? buffer->size : 0);
    uint64_t total = atomic_fetch_add(&meter->allowance->memory_bytes, more) + more;
    void *bytes = NULL;
    if (size <= BUFFER_BYTES_MAX && is_affordable(meter->allowance, total))
        bytes = realloc(buffer->owned ? buffer->bytes : NULL, size);
    if (!bytes) {
        meter->allowance->memory_bytes -= more;
        meter->halt = HS_HALT_MEMORY;
        return false;
    }
    if (!buffer->owned) {
        memcpy(bytes, buffer->bytes, buffer->size);
        buffer->next = meter->buffers;
        meter->buffers = buffer;
    }
    *buffer = (hs_buffer){bytes, size, true, buffer->next};
    return true;
}

void hs_meter_done(hs_meter *meter) {
    for (hs_buffer *buffer = HS_TAKE(meter->buffers); buffer; buffer = buffer->next) {
        meter->allowance->memory_bytes -= buffer->size;
        free(buffer->bytes);
    }
}
