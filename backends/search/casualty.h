/* SPDX-License-Identifier: Apache-2.0 */
/* Verdicts for trials that did not end as they should, and the blame that belongs to the sandbox. */
#pragma once

#include "backends/search/executor.h"

/* Why the coordinator has no result from an executor. */
typedef enum hs_mishap {
    HS_MISHAP_NONE,
    HS_MISHAP_DEATH,
    HS_MISHAP_TIMEOUT,
    HS_MISHAP_FLOOD,
    HS_MISHAP_GARBAGE,
} hs_mishap;

/* The most that a trial may write to its two streams. */
static inline uint64_t hs_output_bytes_max(const hs_executor *executor) {
    return executor->streams ? HS_GIB : 16 * HS_MIB;
}

/* Fills in the result of the trial that an executor, now ended, was running. before is from the
 * time when its batch was posted. */
void hs_casualty_judge(const hs_executor *executor, hs_mishap mishap, const hs_trial_request *request,
                       hs_limit_counts before, hs_limit_counts after, hs_trial_result *result);

/* Makes result unrated, and returns true, if the sandbox enforced a limit between the two counts. */
bool hs_casualty_blame_limit(const hs_target *target, hs_limit_counts before, hs_limit_counts after,
                             hs_trial_result *result);
