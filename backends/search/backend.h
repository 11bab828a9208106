/* SPDX-License-Identifier: Apache-2.0 */
/* What the coordinator knows of a backend. Everything here but serve runs in the coordinator, and so
 * never loads or runs the user's code, and distrusts whatever came from an executor. */
#pragma once

#include "backends/confine/confine.h"
#include "backends/search/channel.h"
#include "protocol/job/job.h"

typedef struct hs_backend_ops hs_backend_ops;
struct hs_run;

/* The first member of each backend's own state. */
typedef struct hs_backend {
    const hs_backend_ops *ops;
    json_object *setup; /* for hs_channel_setup; may be NULL */
} hs_backend;

/* How an executor ended in the middle of a trial, when no limit of the sandbox was the cause. */
typedef struct hs_casualty {
    bool timed_out;
    int wait_status;
    const hs_trial_request *request;
    uint64_t place; /* from the trail, as are the next three */
    uint64_t steps;
    const uint64_t *ids;
    size_t id_count;
} hs_casualty;

struct hs_backend_ops {
    const char *name;       /* in bundles and reports: "sim", "native" */
    const char *step_noun;  /* what a report calls one choice: "step"; NULL if a trial has only its seed */
    hs_profile profile;     /* of its executors */
    uint64_t rules_version; /* of how choices are counted and named; recorded in bundles */
    uint64_t default_max_trials;
    uint64_t generation_trials; /* the most that run between two rounds of learning */
    bool one_trial_each;        /* an executor cannot undo a trial, so it never gets a second */
    bool has_baseline;          /* trial 0 takes no choices: the default schedule */
    bool can_debug;             /* its executor heeds HS_TRIAL_DEBUG */
    bool can_verify;            /* its executor heeds HS_TRIAL_VERIFY */
    uint64_t shorter_attempts;  /* how often HS_STEER_SHORTER may miss in a row; 0 if it is not offered */

    /* Finds, checks and if need be compiles the target. job outlives the backend.
     * -EOPNOTSUPP means that the host is unsuitable. */
    int (*prepare)(const hs_job *job, hs_backend **ret, hs_error *err);
    void (*free)(hs_backend *backend);

    /* Runs in a confined child of the coordinator, and may exec. Serves the channel until it ends. */
    void (*serve)(hs_backend *backend);

    /* Completes a seeded request whose index and seed are set. False if the step budget ends the search
     * before this trial. Depends only on the job, the index and what earlier generations taught. */
    bool (*plan)(hs_backend *backend, hs_trial_request *request);

    /* Optional: the same for a sweep, whose trial may depend only on the job's target, its own seed and the
     * calibration. May add facts about its trials to sweep, the outcome's object, unless that is NULL. */
    void (*plan_sweep)(hs_backend *backend, hs_trial_request *request, json_object *sweep);

    /* Sees every result of a generation, in trial order, before the next one is planned. */
    void (*learn)(hs_backend *backend, const hs_trial_request *request, const hs_trial_result *result);

    /* Optional: bytes for hs_channel_knowledge, borrowed until the next learn. In a sweep, a backend
     * that has this learns from a calibration alone. */
    const void *(*knowledge)(hs_backend *backend, size_t *ret_size);

    /* Optional: runs a check as many trials, and gives what its one trial would have. *ret starts empty. */
    void (*exhaust)(struct hs_run *run, hs_trial_result *ret);

    /* Optional: result arrives unrated; makes it a violation if the user's code is to blame. */
    void (*autopsy)(hs_backend *backend, const hs_casualty *casualty, hs_trial_result *result);

    /* Optional: adds the backend's own figures, and "warnings", to a search's outcome. */
    void (*summarize)(hs_backend *backend, json_object *outcome);

    /* Optional: the distinct states that it has learned of so far. */
    uint64_t (*count_states)(const hs_backend *backend);

    /* Optional: a search's warning for the remark of a trail, or NULL. The caller frees it. */
    char *(*word_remark)(uint64_t remark);

    /* Adds the facts that a bundle records about the program ("target.exe.sha256" and the like) to facts,
     * as strings. detail is that of an explained trial, or NULL. */
    void (*describe)(hs_backend *backend, json_object *detail, json_object *facts);

    /* Optional: the likely source of a divergence, given the first events that differ. */
    const char *(*diagnose)(const char *first, const char *second);

    /* Optional: whether an explained violation is the one in the job's bundle, which has no identity. */
    bool (*recognizes)(hs_backend *backend, const hs_trial_result *result);

    /* Optional: adds this backend's rows to the "checks" of a host job. */
    void (*check_host)(const hs_job *job, json_object *checks);
};
