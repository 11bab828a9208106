/* SPDX-License-Identifier: Apache-2.0 */
/* What roster.c, followers.c, task.c, execution.c and queue.c share. To the rest a task is opaque. */
#pragma once

#include "daemon/service/internal.h"

enum {
    HS_TASK_WRITES_MAX = 8 /* that the store may be behind before the job is paused */
};

/* Tells the queue that a task has given up its place: its sandbox has ended, or it counts as stalled. */
typedef void hs_task_yield(hs_service *service);

struct hs_task {
    hs_service *service;
    hs_job *job;                 /* NULL once started or finished, so that no secret lingers */
    hs_sandbox *sandbox;         /* while running */
    hs_task_yield *on_yield;     /* once started */
    hs_request **followers;      /* an array */
    json_object *run;            /* NULL unless the job is a search or a sweep */
    json_object *run_before_end; /* all that may be told of it, from its end until that is stored */
    bool is_confirmation;
    hs_job *control_job;          /* that a confirmation has yet to run */
    json_object *earlier_outcome; /* while that one runs */
    char *failure_id;             /* whose checks are to be stored */
    json_object *warnings;
    json_object *progress;
    json_object *outcome; /* once finished */
    char *cancel_reason;
    char *store_error; /* why a write of the run failed, the first time that one did */
    unsigned writes;   /* that the store has yet to complete */
    uint64_t progress_stored_ms;
    bool announced;
    bool stalled;
    bool wants_debugger;
    bool is_debugged; /* it goes at a person's pace, so it counts as stalled */
    ev_timer stall_timer;
    bool is_configured;  /* its target is one of the daemon's own */
    bool is_waiting;     /* for workers, so it counts as stalled */
    hs_posting *posting; /* once its runner has asked after workers */
    hs_bequest bequest;
    bool is_put_off;
    bool is_handed_over; /* so its outcome only marks it as finished, and is told to nobody */
    bool has_sent_end;   /* to the store */
};

static inline const char *hs_task_run_id(const hs_task *task) {
    return hs_get_text(task->run, "id", NULL);
}

static inline bool hs_request_is_detached(const hs_request *request) {
    return hs_get_bool(request->params, "detach");
}

/* followers.c */

void hs_followers_add(hs_task *task, hs_request *request);
void hs_followers_remove(hs_request *request);
/* Once the store has the run. */
void hs_followers_announce(hs_task *task);
void hs_followers_tell_started(const hs_task *task);
void hs_followers_tell_progress(const hs_task *task);
void hs_followers_relay_output(hs_task *task, json_object *output);
void hs_followers_answer(hs_task *task);

/* task.c */

/* Takes job and warnings. left_run, unless it is NULL, is the record that another daemon made of it. */
hs_task *hs_task_new(hs_service *service, hs_job *job, json_object *warnings, json_object *left_run);
/* outcome is NULL until it has one. */
void hs_task_save(hs_task *task, json_object *outcome);
/* Takes args. A failure shows when the task concludes. */
void hs_task_write(hs_task *task, hs_store_op op, json_object *args);

/* The task may be gone when these return. hs_task_finish takes outcome. */
void hs_task_finish(hs_task *task, json_object *outcome);
void hs_task_hand_over(hs_task *task);

/* execution.c */

/* The task may be gone when it returns. */
void hs_task_start(hs_task *task, hs_task_yield *on_yield);
