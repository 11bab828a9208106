/* SPDX-License-Identifier: Apache-2.0 */
/* A task is a job on its way through the queue; that of a search or a sweep is a run, and is stored.
 *
 *   queued --start--> running --finish--> finished --conclude--> gone
 *      `--------------finish (cancelled)----^
 *   queued or running --hand_over (restart)-^
 *
 * 1. Nothing is said of a run before the store has it, and its end is not told before that is stored too.
 *    The job starts without waiting for the first write, so that the two overlap.
 * 2. A task is gone only when it is finished and the store has completed all its writes.
 * 3. A store that is behind pauses the job too, so a sweep's trials never pile up here. */
#include "daemon/service/task_internal.h"

#include <inttypes.h>

#include "daemon/log/log.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

static void conclude(hs_task *task);

static void note_store_error(hs_task *task, const hs_error *err) {
    hs_log(LOG_ERR, hs_task_run_id(task), "%s", err->message);
    if (!task->store_error)
        task->store_error =
            hs_format("the %s could not be stored: %s", task->run ? "run" : "checks", err->message);
}

static void on_written(void *context, json_object *result, const hs_error *err) {
    hs_task *task = context;
    if (task->writes-- == HS_TASK_WRITES_MAX && task->sandbox)
        hs_sandbox_resume(task->sandbox);
    if (err)
        note_store_error(task, err);
    else if (!task->announced)
        hs_followers_announce(task);

    if (task->outcome)
        conclude(task);
    else if (err)
        hs_task_cancel(task, err->message);
}

void hs_task_write(hs_task *task, hs_store_op op, json_object *args) {
    hs_error err;
    if (hs_store_submit(task->service->host.store, op, args, on_written, task, &err) < 0)
        note_store_error(task, &err);
    else
        task->writes++;
    json_object_put(args);
}

static void save_checks(hs_task *task, json_object *outcome) {
    json_object *args = hs_new_object();
    hs_set_text(args, "id", task->failure_id);
    hs_set(args, "outcome", json_object_get(outcome));
    hs_task_write(task, HS_STORE_ADD_CHECKS, args);
}

void hs_task_save(hs_task *task, json_object *outcome) {
    if (task->failure_id && hs_get(outcome, "finding"))
        save_checks(task, outcome);
    if (!task->run)
        return;
    json_object *args = hs_new_object();
    hs_set(args, "run", json_object_get(task->run));
    hs_set(args, "outcome", json_object_get(outcome));
    hs_set(args, "failures", hs_record_failures(task->run, outcome));
    hs_task_write(task, HS_STORE_SAVE_RUN, args);
}

/* The client still gets what was found, but not as a verdict. */
static void give_up_storing(hs_task *task) {
    task->is_handed_over = false;
    hs_set_text(task->outcome, "status", "error");
    hs_set_text(task->outcome, "error", task->store_error);
    if (!task->run)
        return;
    hs_record_finish(task->run, task->outcome);
    hs_set_bool(task->run, "ingest_incomplete", true);
    hs_unsaved_add(task->service, task->run);
}

static void task_free(hs_task *task) {
    hs_job_free(task->job);
    json_object_put(task->earlier_outcome);
    free(task->failure_id);
    arrfree(task->followers);
    json_object_put(task->run);
    json_object_put(task->run_before_end);
    json_object_put(task->warnings);
    json_object_put(task->progress);
    json_object_put(task->outcome);
    free(task->cancel_reason);
    free(task->store_error);
    json_object_put(task->bequest.note);
    json_object_put(task->bequest.variables);
    free(task);
}

static void note_end(const hs_task *task) {
    const char *state = hs_get_text(task->run, "state", "");
    uint64_t trials = hs_get_u64(task->run, "trials", 0);
    hs_set_u64(task->service->ended, state, hs_get_u64(task->service->ended, state, 0) + 1);
    task->service->trials += trials;
    hs_log(LOG_INFO, hs_task_run_id(task), "%s after %" PRIu64 " trial%s%s%s", state, trials,
           hs_plural(trials), hs_get(task->run, "error") ? ": " : "", hs_get_text(task->run, "error", ""));
    hs_retention_apply(task->service);
}

/* Only once all that came before it is stored: a read could see it, and a failed write would undo it. */
static void store_end(hs_task *task) {
    task->has_sent_end = true;
    if (task->is_handed_over) {
        if (task->run)
            hs_task_write(task, HS_STORE_LEAVE_RUN,
                          hs_bequest_leave(task->service, task->run, &task->bequest));
        return;
    }
    if (task->run) {
        HS_ASSERT(json_object_deep_copy(task->run, &task->run_before_end, NULL) == 0);
        hs_record_finish(task->run, task->outcome);
        if (task->cancel_reason && hs_text_is(hs_get_text(task->outcome, "status", ""), "cancelled"))
            hs_set_text(task->run, "error", task->cancel_reason);
    }
    hs_task_save(task, task->outcome);
}

static void conclude(hs_task *task) {
    if (task->writes == 0 && !task->has_sent_end && !task->store_error)
        store_end(task);
    if (task->writes > 0)
        return;
    if (task->store_error)
        give_up_storing(task);
    hs_followers_answer(task);
    if (task->run && task->is_handed_over)
        hs_log(LOG_INFO, hs_task_run_id(task), "left for the next daemon");
    else if (task->run)
        note_end(task);

    hs_service *service = task->service;
    HS_REMOVE(service->tasks, task);
    task_free(task);
    hs_service_changed(service);
}

/* Takes outcome. */
static void mark_finished(hs_task *task, json_object *outcome) {
    ev_timer_stop(task->service->host.loop, &task->stall_timer);
    hs_job_free(HS_TAKE(task->job));
    hs_job_free(HS_TAKE(task->control_job));
    hs_posting_close(HS_TAKE(task->posting));
    task->sandbox = NULL;
    task->outcome = outcome;
}

void hs_task_hand_over(hs_task *task) {
    mark_finished(task, hs_record_bare_outcome("cancelled", NULL));
    task->is_handed_over = true;
    conclude(task);
}

void hs_task_finish(hs_task *task, json_object *outcome) {
    mark_finished(task, outcome);
    HS_VALUE_FOREACH(warning, hs_get(outcome, "warnings"))
        hs_push(task->warnings, json_object_get(warning));
    hs_set(outcome, "warnings", json_object_get(task->warnings));
    conclude(task);
}

hs_task *hs_task_new(hs_service *service, hs_job *job, json_object *warnings, json_object *left_run) {
    hs_task *task = HS_NEW(hs_task);
    *task = (hs_task){.service = service, .job = job, .warnings = warnings};
    task->wants_debugger = job->debug;
    task->is_confirmation = job->mode == HS_JOB_CONFIRM;
    if (job->mode == HS_JOB_SEARCH || job->mode == HS_JOB_SWEEP || job->mode == HS_JOB_CHECK)
        task->run = hs_record_new(job, hs_get_text(service->host.facts, "build", ""));
    task->announced = !task->run || left_run;
    if (left_run) {
        hs_set_text(task->run, "id", hs_get_text(left_run, "id", ""));
        hs_set_u64(task->run, "created_at", hs_get_u64(left_run, "created_at", 0));
    }
    return task;
}

void hs_task_cancel(hs_task *task, const char *reason) {
    if (task->outcome || task->cancel_reason)
        return;
    task->cancel_reason = hs_strdup(reason);
    if (task->sandbox)
        hs_sandbox_cancel(task->sandbox);
    else
        hs_task_finish(task, hs_record_bare_outcome("cancelled", NULL));
}

void hs_task_put_off(hs_task *task) {
    if (task->outcome || task->cancel_reason)
        return;
    task->is_put_off = true;
    if (task->sandbox)
        hs_sandbox_cancel(task->sandbox);
    else
        hs_task_hand_over(task);
}

static void on_follower_gone(hs_request *request) {
    hs_task *task = request->task;
    bool was_owner = hs_task_belongs_to(request);
    hs_followers_remove(request);
    if (was_owner)
        hs_task_cancel(task, "its client went away");
}

void hs_task_follow(hs_task *task, hs_request *request) {
    request->on_end = on_follower_gone;
    hs_followers_add(task, request);
}
