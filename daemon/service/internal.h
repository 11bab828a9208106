/* SPDX-License-Identifier: Apache-2.0 */
/* What the service's files share. They are listed from the bottom up: each calls only those listed before it.
 * Those that offer only what service.h declares have just their place here, and those with a header
 * of their own are below them all. */
#pragma once

#include "daemon/service/service.h"

typedef struct hs_task hs_task;
typedef struct hs_request hs_request;
typedef struct hs_posting hs_posting;

typedef struct hs_seekers {
    hs_request **requests; /* an array, oldest first */
    uint64_t round;        /* counts the times that jobs were queued */
    uint64_t hope;         /* how many may still be */
} hs_seekers;

struct hs_service {
    hs_service_options host;
    hs_settings *settings;
    hs_task **tasks;       /* an array, oldest first, of every job that is not yet answered for */
    json_object **unsaved; /* an array: see unsaved.c */
    uint64_t gc_cutoff;    /* the latest before which a gc has set out to remove runs */
    char *project_stamp;   /* of the project file whose targets it has, if that is known */
    char *project_fault;   /* why it has older ones, or NULL */
    size_t sessions;
    json_object *ended;      /* how many runs have ended in each state */
    uint64_t trials;         /* of those runs */
    ev_timer shortage_timer; /* while a job waits for descriptors */
    ev_periodic idle_timer;
    bool exit_once_idle;
    bool stopping;
    size_t errands; /* calls of hs_service_ask that have yet to complete */

    bool is_taking_over; /* so no job starts yet, ahead of those that were left */
    bool restarting;
    char *programs; /* marks the installed programs as they were at the start, if it is replaceable */
    bool outdated;
    json_object *variables; /* by the id of a run that is left */

    ev_periodic retention_timer;
    bool is_removing;
    bool must_remove_again;
    bool is_oversize;
    uint64_t removed; /* so far in this pass */

    hs_request *backup;    /* the one call that is being sent a backup, or NULL */
    uint64_t backup_bytes; /* sent so far */

    bool takes_workers;
    hs_posting **postings; /* an array */
    hs_seekers seekers;
};

/* One call, from when it is made until it is answered. */
struct hs_request {
    hs_service *service;
    hs_session *session; /* NULL once the caller has gone */
    uint64_t id;
    hs_method_id method;
    json_object *params; /* never NULL */

    hs_task *task;        /* the job that it waits for, if any */
    bool misses_progress; /* the job's latest progress was held back from it */
    bool in_store;        /* an operation of the store will answer it */
    ev_timer poll;        /* while it watches or cancels another daemon's run, or waits for a job */
    bool has_asked_peer;  /* to cancel that */
    uint64_t round;       /* in which it last asked for a job */
    json_object *kept;    /* from an earlier answer of the store: a run that it took, or what gc found */
    /* Set by a file that keeps a pointer to it. Called just before it is freed, so never while in_store. */
    void (*on_end)(hs_request *request);
};

struct hs_session {
    hs_service *service;
    hs_rights rights;
    const hs_session_events *events;
    void *context;
    hs_request **requests; /* an array */
    bool greeted;
    json_object *project; /* as given to hello, or NULL */
    hs_settings settings; /* of these, only the targets are its own: see project.c */
};

/* record.c: a run's record, as docs/protocol.md describes it */

void hs_record_set_id(json_object *record, const char *key, const char *prefix);
json_object *hs_record_new(const hs_job *job, const char *build);
/* Whether they have the same target, project, mode and seed. */
bool hs_record_is_of(json_object *run, const hs_job *job);
void hs_record_start(json_object *run);
void hs_record_requeue(json_object *run);
void hs_record_progress(json_object *run, json_object *progress);
void hs_record_finish(json_object *run, json_object *outcome);
/* A list with a record for each of the outcome's failures, in their order. */
json_object *hs_record_failures(json_object *run, json_object *outcome);
json_object *hs_record_new_failure(json_object *run, json_object *failure);
/* For a job that the runner never reported on. */
json_object *hs_record_bare_outcome(const char *status, const char *error);

/* histories.c: the two steps of hs_plan_job that differ for a check of histories */

int hs_histories_choose_target(json_object *params, json_object *job, hs_error *err);
int hs_histories_complete_job(json_object *params, hs_job *job, hs_error *err);

/* plan.c */

/* Turns a call into a job. Each cap that lowers the budget adds a sentence to the list warnings. */
int hs_plan_job(const hs_settings *settings, hs_job_mode mode, json_object *params, json_object *warnings,
                hs_job **ret, hs_error *err);

/* confirmation.c */

/* As hs_plan_job. *ret_control is set only if the call names a control. */
int hs_confirmation_plan(const hs_settings *settings, json_object *params, json_object *warnings,
                         hs_job **ret, hs_job **ret_control, hs_error *err);
/* False for an error or a cancellation. */
bool hs_confirmation_has_checks(json_object *outcome);
/* The outcome of the whole, as a new reference. earlier is that of the failing target if latest is the
 * control's, and else NULL. */
json_object *hs_confirmation_conclude(json_object *earlier, json_object *latest);

/* project_file.c */

/* Reads the targets again if the project file has changed. Pointers to the old ones then dangle. */
void hs_project_file_refresh(hs_service *service);

/* project.c */

int hs_project_enter(hs_session *session, json_object *project, hs_error *err);
void hs_project_leave(hs_session *session);
/* Makes the project the default in parameters that have passed their check. */
void hs_project_complete(const hs_session *session, json_object *params);
/* The daemon's settings, with the project's targets if there is one. Good until the next reload. */
const hs_settings *hs_project_settings(hs_session *session);

/* upgrade.c */

/* The caller frees it. */
char *hs_upgrade_mark_programs(void);
/* Returns whether the programs were replaced, and so the service has to restart. */
bool hs_upgrade_is_due(hs_service *service);

/* unsaved.c */

void hs_unsaved_add(hs_service *service, json_object *run);
void hs_unsaved_retry(hs_service *service);

/* bequest.c */

/* What a detached run needs, besides its record, to be queued by another daemon. */
typedef struct hs_bequest {
    json_object *note;      /* NULL if the run is not detached: its client brings the job again */
    json_object *variables; /* NULL unless they came from a client */
} hs_bequest;

hs_bequest hs_bequest_new(const hs_request *request, const hs_job *job, json_object *warnings);
/* Makes run a queued one, and returns the arguments of HS_STORE_LEAVE_RUN. */
json_object *hs_bequest_leave(hs_service *service, json_object *run, const hs_bequest *bequest);

/* The heir of a run that only its client may resume. */
#define HS_HEIR_CLIENT ""
/* That of a detached one. Daemons that share a store may serve different projects, and each takes only its
 * own runs back. */
const char *hs_bequest_heir(const hs_service *service);
/* A new reference to the map of their values. */
json_object *hs_bequest_variables_of(const hs_target *target);

/* roster.c */

void hs_tasks_count(const hs_service *service, size_t *ret_running, size_t *ret_queued);

/* A new list of their records. */
json_object *hs_tasks_running_runs(const hs_service *service);

/* NULL unless this daemon has that run under way. */
hs_task *hs_task_find(const hs_service *service, const char *run_id);
/* Brings the counts of a stored run up to date, if it is under way here. */
void hs_task_refresh(const hs_service *service, json_object *run);

/* activity.c */

/* Call after any change to the tasks or the sessions. */
void hs_service_changed(hs_service *service);
void hs_service_arm_idle_timer(hs_service *service);

/* As hs_store_submit, and the service does not stop before done is called. */
int hs_service_ask(hs_service *service, hs_store_op op, json_object *args, hs_store_done *done, void *context,
                   hs_error *err);

/* retention.c */

void hs_retention_apply(hs_service *service);

/* posting.c: a running job's side of the queue for workers */

hs_posting *hs_posting_new(hs_service *service, hs_sandbox *sandbox);
/* The runner gets the answer. */
void hs_posting_tend(hs_posting *posting, json_object *run, json_object *changes);
/* Withdraws its jobs, and frees it. */
void hs_posting_close(hs_posting *posting);
hs_store_notice hs_postings_hear;

/* request.c */

/* Both end the request's life. hs_request_answer takes result. */
void hs_request_answer(hs_request *request, json_object *result);
void hs_request_fail(hs_request *request, const hs_error *err);
/* Ends it unanswered. If the store still holds it, it is freed on its return. */
void hs_request_release(hs_request *request);

/* Asks the store on its behalf. done gets the request as its context, and starts with hs_request_returned. */
int hs_request_ask(hs_request *request, hs_store_op op, json_object *args, hs_store_done *done,
                   hs_error *err);
/* False if the store failed or the caller has gone, and the request has been ended for that. */
bool hs_request_returned(hs_request *request, const hs_error *err);

/* Whether its target is one of the daemon's own. */
static inline bool hs_request_names_target(const hs_request *request) {
    return hs_get(request->params, "target") && !request->session->project;
}

void hs_request_event(const hs_request *request, const char *event, json_object *data);
bool hs_request_is_congested(const hs_request *request);

/* gc.c */

int hs_gc_start(hs_request *request, hs_error *err);

/* backup.c */

int hs_backup_start(hs_request *request, hs_error *err);
/* For service->backup. */
void hs_backup_catch_up(hs_request *request);

/* seekers.c */

int hs_seekers_add(hs_request *request, hs_error *err);
hs_store_notice hs_seekers_hear;

/* reads.c: the methods that start by asking the store */

/* Answers with what the store finds. */
int hs_read_stored(hs_request *request, hs_store_op op, hs_error *err);
/* For a method that does more with that: as hs_request_ask and hs_request_returned. */
int hs_read_ask(hs_request *request, hs_store_op op, hs_store_done *done, hs_error *err);
bool hs_read_returned(hs_request *request, json_object *found, const hs_error *err);

/* workers.c */

int hs_workers_register(hs_request *request, hs_error *err);
int hs_workers_set_trust(hs_request *request, hs_error *err);
/* For a call that has a worker's id and secret. */
int hs_workers_relay(hs_request *request, hs_store_op op, hs_error *err);
/* For workers.list. */
int hs_workers_describe(hs_request *request, hs_error *err);

/* followers.c */

/* Whether the job lives only as long as this request. */
bool hs_task_belongs_to(const hs_request *request);
void hs_task_catch_up(hs_request *request);

/* task.c */

/* The request is answered when the task ends. If it started the job and ends first, the job is cancelled. */
void hs_task_follow(hs_task *task, hs_request *request);

/* The task may be gone when these return. */
void hs_task_cancel(hs_task *task, const char *reason);
/* Ends it here, for the next daemon to run from the start. */
void hs_task_put_off(hs_task *task);

/* peers.c */

int hs_peers_ask_to_cancel(hs_service *service, const char *id, hs_error *err);
hs_store_notice hs_peers_hear;

/* stop.c */

/* execution.c */

/* For a replay that has stopped for its debugger. bytes is borrowed. */
int hs_task_pass_input(hs_task *task, json_object *bytes, hs_error *err);

/* queue.c */

/* Queues the job that request asks for. */
int hs_task_submit(hs_request *request, hs_job_mode mode, hs_error *err);
/* Queues a detached run that another daemon left. Takes job and bequest. */
void hs_task_inherit(hs_service *service, hs_job *job, json_object *left_run, hs_bequest bequest);
void hs_tasks_schedule(hs_service *service);

/* handover.c */

/* For runs.start with `resume`. */
int hs_handover_resume(hs_request *request, hs_error *err);
/* For runs.cancel: takes the run if it was left. done gives its result to hs_handover_cancel, which returns
 * the run, borrowed from that, or NULL if none was taken. */
int hs_handover_take_to_cancel(hs_request *request, hs_store_done *done, hs_error *err);
json_object *hs_handover_cancel(hs_service *service, json_object *taken);

/* watch.c */

int hs_watch_or_cancel(hs_request *request, hs_error *err);

/* life.c */

/* methods.c */

/* Sees that the request, which has been checked, is answered now or later. On failure, the caller does. */
int hs_method_perform(hs_request *request, hs_error *err);

/* session.c */
