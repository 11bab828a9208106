/* SPDX-License-Identifier: Apache-2.0 */
/* Which of a sweep's trials share a snapshot, and with it the random data that is drawn before their start.
 */
#pragma once

#include "backends/process/learning.h"

/* All zeroes is the state before the first trial. */
typedef struct hs_sharing {
    uint64_t baseline_ticks;
    bool data_steers; /* the default schedule took another course with other data */
} hs_sharing;

void hs_sharing_learn(hs_sharing *sharing, const hs_trial_request *request, const hs_trial_result *result);

/* Sets the request's index, data seed, start and flags from its seed alone. sweep may be NULL. */
void hs_sharing_plan(const hs_sharing *sharing, const hs_learning *learning, hs_trial_request *request,
                     json_object *sweep);
