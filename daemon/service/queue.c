/* SPDX-License-Identifier: Apache-2.0 */
/* The queue: which jobs it takes, and when each starts. */
#include "daemon/service/task_internal.h"
#include "protocol/base/containers.h"

/* Descriptors come free in too many places for each to say so. */
static const ev_tstamp SHORTAGE_RETRY_SECS = 0.05;
enum {
    STALLED_TASKS_MAX = 64
};

static bool has_place(const hs_service *service) {
    size_t running = 0, stalled = 0;
    HS_FOREACH(task, service->tasks) {
        running += (*task)->sandbox != NULL;
        stalled += (*task)->sandbox && ((*task)->stalled || (*task)->is_debugged || (*task)->is_waiting);
    }
    return running - HS_MIN(stalled, STALLED_TASKS_MAX) < service->settings->max_running;
}

static bool has_room(const hs_service *service) {
    return has_place(service) && !hs_supervisor_is_short(service->host.supervisor);
}

static void on_shortage_timer(struct ev_loop *loop, ev_timer *timer, int events) {
    hs_tasks_schedule(timer->data);
}

static void retry_soon(hs_service *service) {
    ev_timer_stop(service->host.loop, &service->shortage_timer);
    ev_timer_init(&service->shortage_timer, on_shortage_timer, SHORTAGE_RETRY_SECS, 0);
    service->shortage_timer.data = service;
    ev_timer_start(service->host.loop, &service->shortage_timer);
}

static hs_task *oldest_queued(const hs_service *service) {
    HS_FOREACH(task, service->tasks)
        if ((*task)->job)
            return *task;
    return NULL;
}

void hs_tasks_schedule(hs_service *service) {
    for (hs_task *next; !service->stopping && !service->is_taking_over && has_place(service) &&
                        (next = oldest_queued(service));) {
        if (hs_supervisor_is_short(service->host.supervisor)) {
            retry_soon(service);
            break;
        }
        if (hs_upgrade_is_due(service))
            hs_service_restart(service, "its programs were replaced");
        else
            hs_task_start(next, hs_tasks_schedule);
    }
    hs_service_changed(service);
}

/* A run that was left gets its place back. Only such a one can arrive while the service stops. */
static void enqueue(hs_task *task, bool was_left) {
    hs_service *service = task->service;
    size_t place = arrlenu(service->tasks);
    while (was_left && place > 0 &&
           hs_get_u64(service->tasks[place - 1]->run, "created_at", UINT64_MAX) >
               hs_get_u64(task->run, "created_at", 0))
        place--;
    arrins(service->tasks, place, task);
    if (service->restarting)
        hs_task_put_off(task);
    else if (service->stopping)
        hs_task_cancel(task, "the daemon was shut down");
    else if (!was_left && (service->is_taking_over || oldest_queued(service) != task || !has_room(service)))
        hs_task_save(task, NULL);
    hs_tasks_schedule(service);
}

int hs_task_submit(hs_request *request, hs_job_mode mode, hs_error *err) {
    hs_service *service = request->service;
    json_object *left_run = request->kept;
    size_t running, queued;
    hs_tasks_count(service, &running, &queued);
    if (!left_run && queued >= service->settings->max_queued && !has_room(service))
        return hs_error_say(err, -EBUSY, "the queue is full, with %zu waiting; try again later", queued);

    const hs_settings *settings = hs_project_settings(request->session);
    HS_AUTO_VALUE json_object *warnings = hs_new_array();
    HS_CLEANUP(hs_job_freep) hs_job *job = NULL;
    hs_job *control_job = NULL;
    int r = mode == HS_JOB_CONFIRM
                ? hs_confirmation_plan(settings, request->params, warnings, &job, &control_job, err)
                : hs_plan_job(settings, mode, request->params, warnings, &job, err);
    if (r < 0)
        return r;
    if (left_run && !hs_record_is_of(left_run, job))
        return hs_error_say(err, -EINVAL, "the call that resumes a run must be the one that started it");

    hs_task *task = hs_task_new(service, HS_TAKE(job), HS_TAKE(warnings), left_run);
    task->control_job = control_job;
    task->is_configured = hs_request_names_target(request);
    if (request->method == HS_METHOD_FAILURES_CONFIRM)
        task->failure_id = hs_strdup(hs_get_text(request->params, "id", ""));
    if (hs_request_is_detached(request))
        task->bequest = hs_bequest_new(request, task->job, task->warnings);
    hs_task_follow(task, request);
    enqueue(task, left_run);
    return 0;
}

void hs_task_inherit(hs_service *service, hs_job *job, json_object *left_run, hs_bequest bequest) {
    hs_task *task = hs_task_new(service, job, json_object_get(hs_get(bequest.note, "warnings")), left_run);
    task->bequest = bequest;
    task->is_configured = hs_get_bool(bequest.note, "is_configured");
    enqueue(task, true);
}
