/* SPDX-License-Identifier: Apache-2.0 */
/* Progress while a job runs: one line redrawn on a terminal, an occasional plain line elsewhere. */
#pragma once

#include "ctl/report/print.h"
#include "protocol/base/value.h"

typedef struct hs_progress {
    hs_printer *out;
    uint64_t printed_ms; /* the job's elapsed time at the last plain line */
    bool drawn;
} hs_progress;

void hs_progress_show_queued(hs_progress *progress);

/* event is the data of a progress event. */
void hs_progress_show(hs_progress *progress, json_object *event);

/* Erases the line, so that other output may follow. */
void hs_progress_clear(hs_progress *progress);
