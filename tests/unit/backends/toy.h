/* SPDX-License-Identifier: Apache-2.0 */
/* A toy backend with a default schedule, and a way to run whole jobs on it in one test process.
 * A trial preempts at some of 16 places, and the script says what comes of that. */
#pragma once

#include "backends/search/run.h"

typedef struct toy_trial {
    const hs_trial_request *request;
    unsigned places;        /* one bit for each preemption */
    unsigned trials_before; /* in this executor */
    hs_trial_result *result;
} toy_trial;

typedef struct toy {
    void (*script)(const toy_trial *trial); /* runs in the executor */
    const char *program;                    /* its hash, in bundles */
    const char *hidden_path;                /* the one that the keeper says exists */
    uint64_t rules_version;
    hs_job job;
    hs_target target;
    uint64_t lessons; /* a hash of all that learn saw, in order */
    json_object *outcome;
    char *relayed; /* exec's output, as an array */
} toy;

/* Counters that the script shares with the test and the keeper. */
typedef struct toy_shared {
    _Atomic uint64_t executors;
    _Atomic uint64_t oom_kills;
} toy_shared;
extern toy_shared *shared;

toy toy_new(void (*script)(const toy_trial *trial));
void toy_done(toy *self);

/* Runs self->job by mode, and sets self->outcome. */
void toy_run(toy *self, hs_job_mode mode);

void toy_fail(const toy_trial *trial, const char *identity);
