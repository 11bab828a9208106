/* SPDX-License-Identifier: Apache-2.0 */
/* A call that is not yet answered: what its caller is told, and how it ends. */
#include "daemon/service/internal.h"
#include "protocol/base/containers.h"

static void request_free(hs_request *request) {
    ev_timer_stop(request->service->host.loop, &request->poll);
    if (request->on_end)
        request->on_end(request);
    json_object_put(request->kept);
    json_object_put(request->params);
    free(request);
}

void hs_request_release(hs_request *request) {
    hs_session *session = HS_TAKE(request->session);
    if (session) {
        HS_REMOVE(session->requests, request);
    }
    if (!request->in_store)
        request_free(request);
}

static void conclude(hs_request *request, json_object *result, const hs_error *err) {
    const hs_session *session = request->session;
    uint64_t id = request->id;
    hs_request_release(request);
    if (session)
        session->events->answer(session->context, id, result, err);
}

void hs_request_answer(hs_request *request, json_object *result) {
    conclude(request, result, NULL);
    json_object_put(result);
}

void hs_request_fail(hs_request *request, const hs_error *err) {
    conclude(request, NULL, err);
}

int hs_request_ask(hs_request *request, hs_store_op op, json_object *args, hs_store_done *done,
                   hs_error *err) {
    int r = hs_service_ask(request->service, op, args, done, request, err);
    request->in_store = r >= 0;
    return r;
}

bool hs_request_returned(hs_request *request, const hs_error *err) {
    request->in_store = false;
    if (!err && request->session)
        return true;
    hs_request_fail(request, err);
    return false;
}

void hs_request_event(const hs_request *request, const char *event, json_object *data) {
    request->session->events->event(request->session->context, request->id, event, data);
}

bool hs_request_is_congested(const hs_request *request) {
    return request->session->events->is_congested(request->session->context);
}
