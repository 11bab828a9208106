/* SPDX-License-Identifier: Apache-2.0 */
/* One executor as the coordinator sees it: a confined process, its board, its bell and its output. */
#pragma once

#include <poll.h>

#include "backends/confine/confine.h"
#include "backends/search/capture.h"
#include "backends/search/dispatch.h"
#include "backends/search/run.h"

/* The descriptors to poll for an executor. */
enum {
    HS_WATCH_STDOUT,
    HS_WATCH_STDERR,
    HS_WATCH_BELL,
    HS_WATCH_DEATH,
    HS_WATCH_COUNT,
};

typedef struct hs_executor {
    hs_run *run;
    hs_confined *process; /* NULL once it has ended */
    int wait_status;
    hs_dispatch dispatch;
    int fds[HS_WATCH_DEATH]; /* each -1 once the other end has closed */
    bool streams;            /* output goes to the daemon too */
    hs_capture output[2];    /* since the batch was posted */
} hs_executor;

int hs_executor_start(hs_run *run, hs_executor **ret, hs_error *err);
void hs_executor_free(hs_executor *executor);
HS_DEFINE_CLEANUP(hs_executor *, hs_executor_free)

/* Kills it and its descendants. Its board and output can still be read. */
void hs_executor_end(hs_executor *executor);

void hs_executor_post(hs_executor *executor, const hs_trial_request *requests, size_t count);

void hs_executor_watch(const hs_executor *executor, struct pollfd watches[HS_WATCH_COUNT]);

/* Reads what poll found, and ends an executor that has died. */
void hs_executor_attend(hs_executor *executor, const struct pollfd watches[HS_WATCH_COUNT]);

/* Reads the output that is still in the pipes. */
void hs_executor_drain(hs_executor *executor);

static inline uint64_t hs_executor_output_size(const hs_executor *executor) {
    return executor->output[0].size + executor->output[1].size;
}

/* Gives result's detail the executor's own output, for each stream that it lacks. */
void hs_executor_add_output(const hs_executor *executor, hs_trial_result *result);
