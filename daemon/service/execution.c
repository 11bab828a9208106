/* SPDX-License-Identifier: Apache-2.0 */
/* A task while it runs: starts its sandbox, and acts on each message and on the outcome. */
#include <inttypes.h>

#include "daemon/log/log.h"
#include "daemon/service/task_internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    /* Progress is stored this often at first, and ever less often in a run of over ten minutes. */
    PROGRESS_GAP_MS = 500,
    PROGRESS_GAPS_A_RUN = 1200,
};

/* It keeps its place in the queue, so it starts at once. */
static void queue_control(hs_task *task, json_object *outcome) {
    task->earlier_outcome = json_object_get(outcome);
    task->job = HS_TAKE(task->control_job);
    if (task->cancel_reason)
        hs_task_finish(task, hs_record_bare_outcome("cancelled", NULL));
}

static void on_outcome(void *context, json_object *outcome) {
    hs_task *task = context;
    hs_service *service = task->service;
    hs_task_yield *on_yield = task->on_yield; /* the task may be gone by then */
    task->sandbox = NULL;
    /* A job that ran while its programs were being replaced may have got some of each version. */
    if (!task->cancel_reason && !service->stopping && hs_upgrade_is_due(service))
        hs_service_restart(service, "its programs were replaced");
    else if (!task->cancel_reason && task->is_put_off)
        hs_task_hand_over(task);
    else if (task->control_job && hs_confirmation_has_checks(outcome))
        queue_control(task, outcome);
    else
        hs_task_finish(task, task->is_confirmation ? hs_confirmation_conclude(task->earlier_outcome, outcome)
                                                   : json_object_get(outcome));
    on_yield(service);
}

static void await_debugger(hs_task *task, json_object *stopped) {
    task->is_debugged = true;
    hs_sandbox_lift_deadline(task->sandbox);
    HS_FOREACH(request, task->followers)
        hs_request_event(*request, "stopped", stopped);
    task->on_yield(task->service);
}

/* A run's clock stands still while it waits for workers. */
static void store_progress(hs_task *task, bool begins_wait) {
    uint64_t now_ms = hs_get_u64(task->progress, "elapsed_ms", 0);
    bool is_due = now_ms >= task->progress_stored_ms + HS_MAX(now_ms / PROGRESS_GAPS_A_RUN, PROGRESS_GAP_MS);
    if (!task->run || task->writes + 1 >= HS_TASK_WRITES_MAX || !(is_due || begins_wait))
        return;
    task->progress_stored_ms = now_ms;
    json_object *args = hs_new_object();
    hs_set_text(args, "run", hs_task_run_id(task));
    hs_set(args, "data", json_object_get(task->progress));
    hs_task_write(task, HS_STORE_ADD_PROGRESS, args);
}

static void store_from_job(hs_task *task, hs_store_op op, json_object *message) {
    hs_task_write(task, op, json_object_get(message));
    if (task->writes >= HS_TASK_WRITES_MAX)
        hs_sandbox_pause(task->sandbox);
}

static void relay_progress(hs_task *task, json_object *progress) {
    bool is_waiting = hs_text_is(hs_get_text(progress, "phase", NULL), HS_PHASE_WAITING);
    bool begins_wait = is_waiting && !task->is_waiting;
    task->is_waiting = is_waiting;
    json_object_put(task->progress);
    task->progress = json_object_get(progress);
    store_progress(task, begins_wait);
    hs_followers_tell_progress(task);
    if (begins_wait)
        task->on_yield(task->service);
}

static void on_message(void *context, json_object *message) {
    hs_task *task = context;
    HS_AUTO_FREE char *type = hs_strdup(hs_get_text(message, "type", ""));
    json_object_object_del(message, "type");
    if (hs_text_is(type, "output")) {
        hs_followers_relay_output(task, message);
    } else if (hs_text_is(type, "stopped") && task->wants_debugger) {
        await_debugger(task, message);
    } else if (hs_text_is(type, "progress")) {
        relay_progress(task, message);
    } else if (hs_text_is(type, "tend") && task->run) {
        task->posting = task->posting ?: hs_posting_new(task->service, task->sandbox);
        hs_posting_tend(task->posting, task->run, message);
    } else if (hs_text_is(type, "trials") && task->run) {
        hs_set_text(message, "run", hs_task_run_id(task));
        store_from_job(task, HS_STORE_ADD_TRIALS, message);
    } else if (hs_text_is(type, "failure") && task->run && hs_get_object(message, "failure")) {
        hs_set(message, "record", hs_record_new_failure(task->run, hs_get(message, "failure")));
        store_from_job(task, HS_STORE_ADD_FAILURE, message);
    }
}

/* Of a job whose target is one of the daemon's own, which is all that a worker can be told of. */
static hs_job_reach reach_of(const hs_service *service, hs_job_mode mode) {
    if (!service->takes_workers || (mode != HS_JOB_SEARCH && mode != HS_JOB_SWEEP))
        return HS_REACH_HERE;
    return service->settings->remote_only ? HS_REACH_WORKERS : HS_REACH_BOTH;
}

void hs_task_start(hs_task *task, hs_task_yield *on_yield) {
    task->on_yield = on_yield;
    if (task->run) {
        hs_record_start(task->run);
        hs_task_save(task, NULL);
        hs_log(LOG_INFO, hs_task_run_id(task), "testing %s with seed %" PRIu64, task->job->target->name,
               task->job->seed);
    }
    static const hs_sandbox_handlers handlers = {.message = on_message, .outcome = on_outcome};
    HS_CLEANUP(hs_job_freep) hs_job *job = HS_TAKE(task->job);
    if (task->is_configured)
        job->reach = reach_of(task->service, job->mode);
    hs_error err;
    if (task->store_error)
        hs_task_finish(task, hs_record_bare_outcome("error", task->store_error));
    else if (hs_supervisor_start(task->service->host.supervisor, job, &handlers, task, &task->sandbox, &err) <
             0)
        hs_task_finish(task, hs_record_bare_outcome("error", err.message));
    else
        hs_followers_tell_started(task);
}

int hs_task_pass_input(hs_task *task, json_object *bytes, hs_error *err) {
    if (!task->is_debugged || !task->sandbox)
        return hs_error_say(err, -EINVAL, "that job has not stopped for a debugger");
    return hs_sandbox_send_input(task->sandbox, bytes, err);
}
