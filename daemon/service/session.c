/* SPDX-License-Identifier: Apache-2.0 */
/* Sessions. Every call is authorised and validated here, and nowhere else. */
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

void hs_session_free(hs_session *session) {
    if (!session)
        return;
    /* Newest first, or each cancelled job would make room to start the next. */
    while (arrlenu(session->requests) > 0)
        hs_request_release(arrlast(session->requests));
    session->service->sessions--;
    hs_service_changed(session->service);
    hs_project_leave(session);
    arrfree(session->requests);
    free(session);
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
