/* SPDX-License-Identifier: Apache-2.0 */
/* The requests that wait for a task, and what they are told of it. One that is behind gets only the latest
 * progress. Output is never dropped: it pauses the job. */
#include "daemon/service/task_internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

/* A job that has waited this long for its client to read gives up its place to the next in the queue. */
static const ev_tstamp STALL_SECS = 1;

static bool wants_events(const hs_request *request) {
    return request->task->announced && request->method != HS_METHOD_RUNS_CANCEL;
}

static json_object *run_so_far(const hs_task *task) {
    json_object *result = hs_new_object();
    hs_set(result, "run", json_object_get(task->run_before_end ?: task->run));
    return result;
}

static void tell_started(const hs_request *request) {
    HS_AUTO_VALUE json_object *nothing = hs_new_object();
    if (wants_events(request) && request->task->sandbox)
        hs_request_event(request, "started", nothing);
}

static void tell_progress(hs_request *request) {
    request->misses_progress = !wants_events(request) || hs_request_is_congested(request);
    if (!request->misses_progress && request->task->progress)
        hs_request_event(request, "progress", request->task->progress);
}

void hs_followers_tell_started(const hs_task *task) {
    HS_FOREACH(request, task->followers)
        tell_started(*request);
}

void hs_followers_tell_progress(const hs_task *task) {
    HS_FOREACH(request, task->followers)
        tell_progress(*request);
}

static void tell_so_far(hs_request *request) {
    if (!wants_events(request))
        return;
    HS_AUTO_VALUE json_object *data = run_so_far(request->task);
    hs_request_event(request, "queued", data);
    tell_started(request);
    tell_progress(request);
}

void hs_followers_announce(hs_task *task) {
    task->announced = true;
    for (size_t i = arrlenu(task->followers); i-- > 0;) {
        if (hs_request_is_detached(task->followers[i]))
            hs_request_answer(task->followers[i], run_so_far(task));
        else
            tell_so_far(task->followers[i]);
    }
}

static void answer_follower(const hs_task *task, hs_request *request) {
    if (!task->announced) {
        hs_error err;
        (void)hs_error_say(&err, -EIO, "%s", task->store_error);
        hs_request_fail(request, &err);
        return;
    }
    if (task->is_handed_over) {
        hs_error err;
        (void)hs_service_check_open(task->service, &err);
        hs_request_fail(request, &err);
        return;
    }
    json_object *result = hs_new_object();
    if (request->method == HS_METHOD_RUNS_CANCEL) {
        hs_set_bool(result, "cancelled", hs_text_is(hs_get_text(task->run, "state", ""), "cancelled"));
    } else {
        if (task->run)
            hs_set(result, "run", json_object_get(task->run));
        hs_set(result, "outcome", json_object_get(task->outcome));
    }
    hs_request_answer(request, result);
}

/* Oldest first. Each leaves the array as it is answered, which is quick only at its end. */
void hs_followers_answer(hs_task *task) {
    HS_AUTO_ARRAY hs_request **oldest_first = HS_TAKE(task->followers);
    while (arrlenu(oldest_first) > 0)
        arrput(task->followers, arrpop(oldest_first));
    while (arrlenu(task->followers) > 0)
        answer_follower(task, arrlast(task->followers));
}

void hs_followers_add(hs_task *task, hs_request *request) {
    request->task = task;
    arrput(task->followers, request);
    tell_so_far(request);
}

void hs_followers_remove(hs_request *request) {
    hs_task *task = HS_TAKE(request->task);
    HS_REMOVE(task->followers, request);
}

bool hs_task_belongs_to(const hs_request *request) {
    return request->task && request->method != HS_METHOD_RUNS_WATCH &&
           request->method != HS_METHOD_RUNS_CANCEL && !hs_request_is_detached(request);
}

static void on_stall(struct ev_loop *loop, ev_timer *timer, int events) {
    hs_task *task = timer->data;
    task->stalled = true;
    task->on_yield(task->service);
}

void hs_followers_relay_output(hs_task *task, json_object *output) {
    HS_FOREACH(request, task->followers) {
        hs_request_event(*request, "output", output);
        if (hs_request_is_congested(*request) && !task->cancel_reason) {
            hs_sandbox_pause(task->sandbox);
            ev_set_cb(&task->stall_timer, on_stall);
            task->stall_timer.data = task;
            task->stall_timer.repeat = STALL_SECS;
            ev_timer_again(task->service->host.loop, &task->stall_timer);
        }
    }
}

void hs_task_catch_up(hs_request *request) {
    hs_task *task = request->task;
    if (request->misses_progress)
        tell_progress(request);
    if (ev_is_active(&task->stall_timer)) {
        ev_timer_stop(task->service->host.loop, &task->stall_timer);
        task->stalled = false;
        hs_sandbox_resume(task->sandbox);
    }
}
