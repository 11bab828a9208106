/* SPDX-License-Identifier: Apache-2.0 */
/* One job as the coordinator carries it out: its backend, its clock, its outcome so far, and its lines
 * to the daemon and the keeper. docs/internals.md gives the messages. */
#pragma once

#include "backends/search/backend.h"

typedef struct hs_progress {
    const char *phase;
    uint64_t trials;
    uint64_t steps;
    uint64_t distinct;
    uint64_t states; /* of a check, as is depth */
    uint64_t depth;
    uint64_t executions; /* of a scenario's check */
    json_object *found;  /* the paths that a model's check has found so far, or NULL */
    size_t found_size;   /* of their frames on the trail */
} hs_progress;

/* What the sandbox has refused since the job began. */
typedef struct hs_limit_counts {
    uint64_t oom_kills;
    uint64_t pids_refusals;
} hs_limit_counts;

/* An error or a cancellation is recorded here and not returned: from then on no trial finishes, so
 * every loop winds down by itself and reports what it has. */
typedef struct hs_run {
    const hs_job *job;
    hs_backend *backend;
    json_object *outcome;
    hs_progress progress;
    hs_error error;
    bool cancelled;
    bool has_news;   /* the daemon has said that a worker delivered */
    uint64_t remark; /* the first that any executor left on its trail */
    /* Violations that no fresh executor could confirm or refute. With any, the run does not pass. */
    uint64_t undecided_count;
    char *rows; /* an array: packed trials that are still to be sent */

    int daemon_fd;
    int keeper_fd;
    int debugger_fd; /* for the next executor to start; usually -1 */
    uint64_t start_ms;
    uint64_t blocked_ms; /* waiting for the daemon, or for workers to start, which no budget pays for */
    uint64_t progress_sent_ms;
} hs_run;

/* sandbox is the object that the outcome carries. */
void hs_run_init(hs_run *run, int daemon_fd, int keeper_fd, json_object *sandbox);

/* Settles the status, sends the outcome and frees it. */
int hs_run_finish(hs_run *run, hs_error *err);

static inline bool hs_run_halted(const hs_run *run) {
    return run->cancelled || run->error.code != 0;
}

/* Keeps the first error. */
void hs_run_abort(hs_run *run, const hs_error *err);

/* The clock for budgets and timeouts, and the time on it some seconds from now. */
uint64_t hs_run_now_ms(const hs_run *run);
uint64_t hs_run_deadline_ms(const hs_run *run, uint64_t seconds);
uint64_t hs_run_timeout_ms(const hs_run *run);

/* Whether trials are bounded by steps, as a model's are, or run to an end of their own. */
static inline bool hs_run_counts_steps(const hs_run *run) {
    return run->job->target->kind == HS_TARGET_SIM;
}

/* The status is "passed" until one of these says otherwise. hs_run_set_failed takes failure, or NULL. */
void hs_run_set_failed(hs_run *run, json_object *failure);
HS_PRINTF(2, 3) void hs_run_set_inconclusive(hs_run *run, const char *format, ...);
bool hs_run_has_status(const hs_run *run, const char *status);
HS_PRINTF(2, 3) void hs_run_warn(hs_run *run, const char *format, ...);

/* Warns of the remark. Call it once no executor is left, since a trial that was cut off may have made it. */
void hs_run_pass_on_remark(hs_run *run);

/* Takes message. A daemon that has gone cancels the run. */
void hs_run_send(hs_run *run, const char *type, json_object *message);
void hs_run_send_output(hs_run *run, int stream, const char *bytes, size_t size);

/* Takes failure, which is stored beside those of the outcome. */
void hs_run_send_failure(hs_run *run, json_object *failure);

/* For the store. They are sent when there are many, or on request. */
void hs_run_keep_trial(hs_run *run, uint64_t seq, uint64_t seed, const hs_trial_result *result,
                       const char *marks);
void hs_run_send_trials(hs_run *run);

/* Sends run->progress if it is time to, with what has run but is not yet counted in it. */
void hs_run_send_progress(hs_run *run, uint64_t more_trials, uint64_t more_steps);

/* Sends it now, as the phase of waiting, with what for. */
void hs_run_send_waiting(hs_run *run, const char *why);

/* Call when daemon_fd is readable. */
void hs_run_hear_daemon(hs_run *run);

/* Waits for the daemon's next message of this type, and returns it. NULL if the run was cancelled. */
json_object *hs_run_await(hs_run *run, const char *type);

hs_limit_counts hs_run_ask_limits(hs_run *run);

/* Those of paths that the sandbox hides, as a new array. */
json_object *hs_run_ask_hidden(hs_run *run, json_object *paths);

/* The name from the project of the file that an absolute path leads to through a link, as a new text. NULL if
 * there is no link on the way, or the file is not one of the project's that a trial can see. */
json_object *hs_run_ask_name(hs_run *run, const char *path);
