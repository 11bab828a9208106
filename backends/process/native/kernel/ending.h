/* SPDX-License-Identifier: Apache-2.0 */
/* How a trial ends. The first ending stands; the guest runs no further instruction after it. */
#pragma once

#include "backends/process/native/kernel/world.h"

typedef enum hs_ending_kind {
    HS_ENDING_EXIT, /* the first process ended, by exit or by a signal */
    HS_ENDING_DEADLOCK,
    HS_ENDING_HANG,    /* it ran out of ticks or of time */
    HS_ENDING_EVENT,   /* an assertion failed, or there were too many events */
    HS_ENDING_OVERDUE, /* a cluster's check has not passed in time */
    HS_ENDING_UNRATED,
} hs_ending_kind;

typedef struct hs_ending {
    hs_ending_kind kind;
    int wait_status;
    hs_thread *thread;   /* the one that was running */
    hs_process *process; /* the one whose exit it is, if any */
    hs_unrated unrated;
    const char *identity; /* if it is overdue */
    char message[HS_MESSAGE_BYTES_MAX];
} hs_ending;

void hs_end_trial(hs_ending_kind kind, int wait_status);
HS_PRINTF(2, 3) void hs_end_unrated(hs_unrated reason, const char *format, ...);
HS_PRINTF(2, 3) void hs_end_overdue(const char *identity, const char *format, ...);

/* The guest asked for something that the engine cannot do faithfully. Ends the trial as unrated with
 * "the engine does not support <what>", and gives -ENOSYS for the handler to return. */
HS_PRINTF(1, 2) long hs_unsupported(const char *format, ...);

/* Ends the trial for want of room for one more process or thread, and gives -EAGAIN. */
long hs_refuse_task(void);

/* Counts ticks against the trial's limits. */
void hs_count_ticks(uint64_t ticks);
