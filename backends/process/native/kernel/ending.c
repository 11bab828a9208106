/* SPDX-License-Identifier: Apache-2.0 */
/* Notes the first ending, and watches the limits that bring one about. */
#include "backends/process/native/kernel/ending.h"

#include <stdarg.h>
#include <stdio.h>

#include "protocol/base/clock.h"

/* The host's clock is read once in this many ticks, and only ever to give up. */
enum {
    WATCH_TICKS = 1 << 18
};

void hs_end_trial(hs_ending_kind kind, int wait_status) {
    if (hs_the_world->ending)
        return;
    hs_ending *ending = hs_the_world->ending = HS_WORLD_NEW(hs_ending);
    ending->kind = kind;
    ending->wait_status = wait_status;
    ending->thread = hs_the_world->current;
}

static void end_saying(hs_ending model, const char *format, va_list args) {
    if (hs_the_world->ending)
        return;
    model.thread = hs_the_world->current;
    vsnprintf(model.message, sizeof model.message, format, args);
    *(hs_the_world->ending = HS_WORLD_NEW(hs_ending)) = model;
}

void hs_end_unrated(hs_unrated reason, const char *format, ...) {
    va_list args;
    va_start(args, format);
    end_saying((hs_ending){HS_ENDING_UNRATED, .unrated = reason}, format, args);
    va_end(args);
}

void hs_end_overdue(const char *identity, const char *format, ...) {
    va_list args;
    va_start(args, format);
    end_saying((hs_ending){HS_ENDING_OVERDUE, .identity = identity}, format, args);
    va_end(args);
}

long hs_unsupported(const char *format, ...) {
    char what[HS_MESSAGE_BYTES_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    hs_end_unrated(HS_UNRATED_UNSUPPORTED, "the engine does not support %s", what);
    return -ENOSYS;
}

long hs_refuse_task(void) {
    hs_end_unrated(HS_UNRATED_PIDS_LIMIT,
                   "the program reached the limit of %zu processes and threads (pids_max)",
                   hs_the_options.tasks_max);
    return -EAGAIN;
}

void hs_count_ticks(uint64_t ticks) {
    uint64_t before = hs_the_world->ticks, after = hs_the_world->ticks += ticks;
    if (after > hs_the_options.ticks_max || (before / WATCH_TICKS != after / WATCH_TICKS &&
                                             hs_clock_monotonic_ms() >= hs_the_options.deadline_ms))
        hs_end_trial(HS_ENDING_HANG, 0);
}
