/* SPDX-License-Identifier: Apache-2.0 */
/* Workers that wait for a job. When jobs are queued, no more of them ask the store than can hope to get one.
 */
#include "daemon/service/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

static void answer(hs_request *request, json_object *job) {
    json_object *result = hs_new_object();
    hs_set(result, "job", json_object_get(job));
    hs_request_answer(request, result);
}

static void on_asked(void *context, json_object *result, const hs_error *err);

static int ask(hs_request *request, hs_error *err) {
    request->round = request->service->seekers.round;
    return hs_request_ask(request, HS_STORE_LEASE_JOB, request->params, on_asked, err);
}

/* The one that has waited longest, of those that have not asked in this round. NULL if enough are asking. */
static hs_request *next_to_ask(const hs_seekers *seekers) {
    hs_request *next = NULL;
    uint64_t asking = 0;
    HS_FOREACH(each, seekers->requests) {
        asking += (*each)->in_store;
        if (!next && !(*each)->in_store && (*each)->round < seekers->round)
            next = *each;
    }
    return asking < seekers->hope ? next : NULL;
}

static void wake(hs_service *service) {
    hs_error err;
    for (hs_request *next; !service->stopping && (next = next_to_ask(&service->seekers));)
        if (ask(next, &err) < 0)
            hs_request_fail(next, &err);
}

static void on_asked(void *context, json_object *result, const hs_error *err) {
    hs_request *request = context;
    hs_service *service = request->service;
    if (!err)
        service->seekers.hope =
            HS_MAX(hs_get_u64(result, "queued", 0), request->round < service->seekers.round);
    if (hs_request_returned(request, err) && (hs_get(result, "job") || !ev_is_active(&request->poll)))
        answer(request, hs_get(result, "job"));
    wake(service);
}

static void on_waited(struct ev_loop *loop, ev_timer *timer, int events) {
    hs_request *request = timer->data;
    if (!request->in_store)
        answer(request, NULL);
}

static void remove_seeker(hs_request *request) {
    hs_seekers *seekers = &request->service->seekers;
    HS_REMOVE(seekers->requests, request);
}

int hs_seekers_add(hs_request *request, hs_error *err) {
    arrput(request->service->seekers.requests, request);
    request->on_end = remove_seeker;
    ev_timer_init(&request->poll, on_waited, (ev_tstamp)hs_get_u64(request->params, "wait_ms", 0) / 1000, 0);
    request->poll.data = request;
    ev_timer_start(request->service->host.loop, &request->poll);
    return ask(request, err);
}

void hs_seekers_hear(void *context, const char *topic) {
    hs_service *service = context;
    if (*topic && !hs_text_is(topic, HS_TOPIC_JOBS))
        return;
    service->seekers.round++;
    service->seekers.hope = HS_MAX(service->seekers.hope, 1);
    wake(service);
}
