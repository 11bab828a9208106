/* SPDX-License-Identifier: Apache-2.0 */
/* Sessions and their requests. Every call is authorised and validated here, and nowhere else. */
#include <inttypes.h>

#include "daemon/service/internal.h"
#include "daemon/supervisor/descriptors.h"
#include "protocol/base/containers.h"

enum {
    SESSION_REQUESTS_MAX = 2048,
    /* So few that their answers, however large, fit in a connection's buffer. */
    SESSION_STORE_REQUESTS_MAX = 3,
};

int hs_session_new(hs_service *service, hs_rights rights, const hs_session_events *events, void *context,
                   hs_session **ret, hs_error *err) {
    if (service->sessions >= service->settings->max_clients)
        return hs_error_say(err, -EBUSY, "the daemon already has %zu clients, its max_clients",
                            service->sessions);
    if (hs_descriptors_check_spare(HS_DESCRIPTORS_FOR_CLIENT, err) < 0)
        return err->code = -EBUSY;
    hs_session *session = HS_NEW(hs_session);
    *session = (hs_session){.service = service, .rights = rights, .events = events, .context = context};
    service->sessions++;
    hs_service_changed(service);
    *ret = session;
    return 0;
}

static void request_free(hs_request *request) {
    ev_timer_stop(request->service->host.loop, &request->poll);
    if (request == request->service->backup)
        hs_backup_release(request->service);
    if (request->method == HS_METHOD_JOBS_LEASE)
        hs_seekers_remove(request);
    json_object_put(request->kept);
    json_object_put(request->params);
    free(request);
}

/* Parts a request from its session and its job. If the store still holds it, it is freed on its return. */
static void release(hs_request *request) {
    hs_session *session = HS_TAKE(request->session);
    if (session) {
        HS_REMOVE(session->requests, request);
    }
    if (request->task)
        hs_task_leave(request);
    if (!request->in_store)
        request_free(request);
}

void hs_session_free(hs_session *session) {
    if (!session)
        return;
    /* Newest first, or each cancelled job would make room to start the next. */
    while (arrlenu(session->requests) > 0)
        release(arrlast(session->requests));
    session->service->sessions--;
    hs_service_changed(session->service);
    hs_project_leave(session);
    arrfree(session->requests);
    free(session);
}

static void conclude(hs_request *request, json_object *result, const hs_error *err) {
    const hs_session *session = request->session;
    uint64_t id = request->id;
    release(request);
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

/* The lowest role that would do. Of those that groups give, only admin has the adhoc right. */
static hs_role role_needed(hs_method_id method, json_object *params) {
    hs_role role = hs_methods[method].role;
    return hs_method_check(method, (hs_rights){role}, params, &(hs_error){0}) == -EACCES ? HS_ROLE_ADMIN
                                                                                         : role;
}

static int admit(hs_request *request, const char *name, json_object *params, hs_error *err) {
    const hs_session *session = request->session;
    int method = hs_method_find(name, err);
    if (method < 0)
        return method;
    request->method = (hs_method_id)method;
    if (method != HS_METHOD_DAEMON_SHUTDOWN && hs_service_check_open(session->service, err) < 0)
        return err->code;
    if (!session->greeted && method != HS_METHOD_HELLO)
        return hs_error_say(err, -EINVAL, "the first call must be hello");
    if (arrlenu(session->requests) > SESSION_REQUESTS_MAX)
        return hs_error_say(err, -EBUSY, "%d calls on this connection are unanswered", SESSION_REQUESTS_MAX);

    /* Before the rest is checked, since another version may have other parameters. */
    uint64_t version = hs_get_u64(params, "protocol", HS_PROTOCOL_VERSION);
    if (method == HS_METHOD_HELLO && version != HS_PROTOCOL_VERSION)
        return hs_error_say(err, -EPROTONOSUPPORT, "this daemon speaks protocol %d, not %" PRIu64,
                            HS_PROTOCOL_VERSION, version);
    int r = hs_method_check(request->method, session->rights, params, err);
    if (r == -EACCES && session->rights.from_groups)
        hs_settings_advise_group(session->service->settings, role_needed(request->method, params), err);
    if (r == 0 && method != HS_METHOD_HELLO)
        hs_project_complete(session, request->params);
    return r;
}

void hs_session_call(hs_session *session, uint64_t id, const char *method, json_object *params) {
    hs_request *request = HS_NEW(hs_request);
    *request = (hs_request){
        .service = session->service,
        .session = session,
        .id = id,
        .params = params ? json_object_get(params) : hs_new_object(),
    };
    arrput(session->requests, request);
    hs_error err;
    if (admit(request, method, params, &err) < 0 || hs_method_perform(request, &err) < 0)
        hs_request_fail(request, &err);
}

bool hs_session_cancel(hs_session *session, uint64_t id) {
    for (size_t i = 0; i < arrlenu(session->requests); i++) {
        hs_request *request = session->requests[i];
        if (request->id != id)
            continue;
        if (hs_task_belongs_to(request)) {
            hs_task_cancel(request->task, "its client cancelled it");
            return true;
        }
        if (request->method == HS_METHOD_JOBS_LEASE) {
            hs_request_answer(request, hs_new_object());
            return true;
        }
        if (request->method == HS_METHOD_RUNS_WATCH || request->method == HS_METHOD_STORE_BACKUP) {
            hs_error err;
            (void)hs_error_say(&err, -ECANCELED, "%s",
                               request->method == HS_METHOD_RUNS_WATCH ? "no longer watching; the run goes on"
                                                                       : "the backup was cancelled");
            hs_request_fail(request, &err);
            return true;
        }
    }
    return false;
}

void hs_session_drained(hs_session *session) {
    HS_FOREACH(request, session->requests)
        if ((*request)->task)
            hs_task_catch_up(*request);
    hs_request *backup = session->service->backup;
    if (backup && backup->session == session)
        hs_backup_catch_up(backup);
}

/* A call for a job can leave the store unanswered, and only an answer would have the connection read on. */
bool hs_session_is_saturated(const hs_session *session) {
    size_t in_store = 0;
    HS_FOREACH(request, session->requests)
        in_store += (*request)->in_store && (*request)->method != HS_METHOD_JOBS_LEASE;
    return in_store >= SESSION_STORE_REQUESTS_MAX;
}
