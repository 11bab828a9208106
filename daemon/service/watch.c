/* SPDX-License-Identifier: Apache-2.0 */
/* runs.watch and runs.cancel, of a run that is under way here or in another daemon, was left, or has ended.
 */
#include "daemon/service/internal.h"
#include "protocol/base/text.h"

/* How often to look at a run that another daemon on the same store has under way. */
static const ev_tstamp POLL_SECS = 0.25;

static void on_poll(struct ev_loop *loop, ev_timer *timer, int events);

static void look_again_soon(hs_request *request) {
    ev_timer_init(&request->poll, on_poll, POLL_SECS, 0);
    request->poll.data = request;
    ev_timer_start(request->service->host.loop, &request->poll);
}

static void finish_watch(hs_request *request, json_object *found) {
    if (!hs_get(hs_get(found, "run"), "finished_at")) {
        look_again_soon(request);
        return;
    }
    json_object_object_del(found, "failures");
    hs_request_answer(request, json_object_get(found));
}

static void finish_cancel(hs_request *request, json_object *run) {
    hs_error err;
    if (hs_get(run, "finished_at")) {
        json_object *result = hs_new_object();
        /* It has kept the run if that had been left, and this call took it. */
        hs_set_bool(result, "cancelled",
                    (request->kept || request->has_asked_peer) &&
                        hs_text_is(hs_get_text(run, "state", ""), "cancelled"));
        hs_request_answer(request, result);
    } else if (hs_peers_ask_to_cancel(request->service, hs_get_text(run, "id", ""), &err) < 0) {
        hs_request_fail(request, &err);
    } else {
        request->has_asked_peer = true;
        look_again_soon(request);
    }
}

static void on_read(void *context, json_object *found, const hs_error *err) {
    hs_request *request = context;
    if (!hs_read_returned(request, found, err))
        return;
    if (request->method == HS_METHOD_RUNS_WATCH)
        finish_watch(request, found);
    else
        finish_cancel(request, hs_get(found, "run"));
}

/* False unless this daemon has the run under way. */
static bool follow_here(hs_request *request) {
    hs_task *task = hs_task_find(request->service, hs_get_text(request->params, "id", ""));
    if (!task)
        return false;
    hs_task_follow(task, request);
    if (request->method == HS_METHOD_RUNS_CANCEL)
        hs_task_cancel(task, "a client cancelled it");
    return true;
}

static void on_taken_to_cancel(void *context, json_object *taken, const hs_error *failure) {
    hs_request *request = context;
    json_object *run = hs_handover_cancel(request->service, taken);
    if (!hs_request_returned(request, failure))
        return;
    request->kept = json_object_get(run);
    hs_error err;
    /* This daemon may have taken it over in the meantime. */
    if (!follow_here(request) && hs_read_ask(request, HS_STORE_GET_RUN, on_read, &err) < 0)
        hs_request_fail(request, &err);
}

static int look_in_store(hs_request *request, hs_error *err) {
    return request->method == HS_METHOD_RUNS_CANCEL
               ? hs_handover_take_to_cancel(request, on_taken_to_cancel, err)
               : hs_read_ask(request, HS_STORE_GET_RUN, on_read, err);
}

static void on_poll(struct ev_loop *loop, ev_timer *timer, int events) {
    hs_request *request = timer->data;
    hs_error err;
    if (look_in_store(request, &err) < 0)
        hs_request_fail(request, &err);
}

int hs_watch_or_cancel(hs_request *request, hs_error *err) {
    return follow_here(request) ? 0 : look_in_store(request, err);
}
