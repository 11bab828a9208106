/* SPDX-License-Identifier: Apache-2.0 */
/* What each method does. */
#include "daemon/log/log.h"
#include "daemon/service/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/hash.h"
#include "protocol/base/text.h"
#include "protocol/bundle/bundle.h"
#include "protocol/control/token.h"

static int answer(hs_request *request, json_object *result) {
    hs_request_answer(request, result);
    return 0;
}

static int answer_flag(hs_request *request, const char *name, bool flag) {
    json_object *result = hs_new_object();
    hs_set_bool(result, name, flag);
    return answer(request, result);
}

static json_object *copy_facts(const hs_service *service) {
    json_object *copy = NULL;
    HS_ASSERT(json_object_deep_copy(service->host.facts, &copy, NULL) == 0);
    return copy;
}

static int hello(hs_request *request, hs_error *err) {
    hs_session *session = request->session;
    json_object *project = hs_get(request->params, "project");
    if (project && hs_project_enter(session, project, err) < 0)
        return err->code;
    session->greeted = true;
    if (hs_get_bool(request->params, "drop_adhoc"))
        session->rights.adhoc = session->rights.from_groups = false;
    json_object *result = copy_facts(request->service);
    hs_set_u64(result, "protocol", HS_PROTOCOL_VERSION);
    hs_set_text(result, "role", hs_role_name(session->rights.role));
    hs_set_bool(result, "adhoc", session->rights.adhoc);
    bool store_lost = hs_store_is_lost(request->service->host.store);
    hs_set_bool(result, "store_lost", store_lost);
    if (store_lost) {
        hs_log(LOG_ERR, NULL, "the store was removed or its process died; stopping once idle");
        request->service->exit_once_idle = true;
    }
    return answer(request, result);
}

static int status(hs_request *request) {
    const hs_service *service = request->service;
    size_t running, queued;
    hs_tasks_count(service, &running, &queued);
    json_object *result = copy_facts(service);
    hs_set_u64(result, "running", running);
    hs_set_u64(result, "queued", queued);
    hs_set_u64(result, "max_running", service->settings->max_running);
    hs_set_u64(result, "clients", service->sessions);
    hs_set(result, "ended", json_object_get(service->ended));
    hs_set_u64(result, "trials", service->trials);
    return answer(request, result);
}

static int shut_down(hs_request *request) {
    hs_service *service = request->service;
    bool now = !hs_text_is(hs_get_text(request->params, "when", "now"), "idle");
    service->exit_once_idle = true;
    if (now || (service->sessions == 1 && arrlenu(service->tasks) == 0))
        hs_service_stop(service, "the daemon was shut down");
    return answer_flag(request, "stopping", service->stopping);
}

static int list_targets(hs_request *request) {
    json_object *result = hs_new_object(), *rows = hs_set(result, "targets", hs_new_array());
    const hs_settings *settings = hs_project_settings(request->session);
    HS_FOREACH(served, settings->targets)
        hs_push(rows, hs_target_to_row(served->target, !served->project));
    if (request->service->project_fault && !request->session->project)
        hs_set_text(result, "warning", request->service->project_fault);
    return answer(request, result);
}

static int start_run(hs_request *request, hs_error *err) {
    if (hs_get(request->params, "resume"))
        return hs_handover_resume(request, err);
    return hs_task_submit(request, hs_job_mode_of_run(request->params), err);
}

static int start_confirmation(hs_request *request, json_object *found, hs_error *err) {
    if (hs_service_check_open(request->service, err) < 0)
        return err->code;
    if (!hs_set(request->params, "bundle", json_object_get(hs_get(found, "bundle"))))
        return hs_error_say(err, -EINVAL, "that failure has no bundle, so it cannot be run again");
    return hs_task_submit(request, HS_JOB_CONFIRM, err);
}

static void on_read_to_confirm(void *context, json_object *found, const hs_error *failure) {
    hs_request *request = context;
    hs_error err;
    if (hs_read_returned(request, found, failure) && start_confirmation(request, found, &err) < 0)
        hs_request_fail(request, &err);
}

static int get_bundle(hs_request *request, hs_error *err) {
    const char *hash = hs_get_text(request->params, "hash", "");
    size_t digits = strspn(hash, "0123456789abcdef");
    if (hash[digits] || digits < HS_BUNDLE_HASH_DIGITS_MIN || digits >= sizeof(hs_digest))
        return hs_error_say(err, -EINVAL, "a bundle's hash is %d to 64 lower-case hex digits, not '%.80s'",
                            HS_BUNDLE_HASH_DIGITS_MIN, hash);
    return hs_read_stored(request, HS_STORE_GET_BUNDLE, err);
}

static int add_token(hs_request *request, hs_error *err) {
    const char *hash = hs_get_text(request->params, "hash", "");
    size_t digits = strspn(hash, "0123456789abcdef");
    if (hash[digits] || digits != sizeof(hs_digest) - 1)
        return hs_error_say(err, -EINVAL, "a token's hash is 64 lower-case hex digits");
    return hs_token_check_label(hs_get_text(request->params, "label", ""), err)
               ?: hs_read_stored(request, HS_STORE_ADD_TOKEN, err);
}

/* Returns whether the call was one that can be cancelled. */
static bool cancel_call(hs_session *session, uint64_t id) {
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

static int pass_input(hs_request *request, hs_error *err) {
    HS_FOREACH(other, request->session->requests)
        if ((*other)->id == hs_get_u64(request->params, "id", 0) && hs_task_belongs_to(*other))
            return hs_task_pass_input((*other)->task, hs_get(request->params, "bytes"), err)
                       ?: answer(request, hs_new_object());
    return hs_error_say(err, -ENOENT, "no job on this connection has that id");
}

int hs_method_perform(hs_request *request, hs_error *err) {
    switch (request->method) {
    case HS_METHOD_HELLO:
        return hello(request, err);
    case HS_METHOD_CALL_CANCEL:
        return answer_flag(request, "cancelled",
                           cancel_call(request->session, hs_get_u64(request->params, "id", 0)));
    case HS_METHOD_CALL_INPUT:
        return pass_input(request, err);
    case HS_METHOD_DAEMON_STATUS:
        return status(request);
    case HS_METHOD_DAEMON_RELOAD:
        return hs_service_reload(request->service, err) < 0 ? err->code : answer(request, hs_new_object());
    case HS_METHOD_DAEMON_SHUTDOWN:
        return shut_down(request);
    case HS_METHOD_TARGETS_LIST:
        return list_targets(request);
    case HS_METHOD_TARGETS_DOCTOR:
        return hs_task_submit(request, HS_JOB_DOCTOR, err);
    case HS_METHOD_TARGETS_EXEC:
        return hs_task_submit(request, HS_JOB_EXEC, err);
    case HS_METHOD_TARGETS_WALK:
        return hs_task_submit(request, HS_JOB_WALK, err);
    case HS_METHOD_RUNS_START:
        return start_run(request, err);
    case HS_METHOD_RUNS_WATCH:
    case HS_METHOD_RUNS_CANCEL:
        return hs_watch_or_cancel(request, err);
    case HS_METHOD_RUNS_LIST:
        return hs_read_stored(request, HS_STORE_LIST_RUNS, err);
    case HS_METHOD_RUNS_GET:
        return hs_read_stored(request, HS_STORE_GET_RUN, err);
    case HS_METHOD_RUNS_EVENTS:
        return hs_read_stored(request, HS_STORE_LIST_EVENTS, err);
    case HS_METHOD_TRIALS_LIST:
        return hs_read_stored(request, HS_STORE_LIST_TRIALS, err);
    case HS_METHOD_TRIALS_STRIP:
        return hs_read_stored(request, HS_STORE_GET_STRIP, err);
    case HS_METHOD_TRIALS_COVERAGE:
        return hs_read_stored(request, HS_STORE_GET_COVERAGE, err);
    case HS_METHOD_FAILURES_LIST:
        return hs_read_stored(request, HS_STORE_LIST_FAILURES, err);
    case HS_METHOD_FAILURES_GET:
        return hs_read_stored(request, HS_STORE_GET_FAILURE, err);
    case HS_METHOD_FAILURES_CONFIRM:
        return hs_read_ask(request, HS_STORE_GET_FAILURE, on_read_to_confirm, err);
    case HS_METHOD_FAILURES_CHECKS:
        return hs_read_stored(request, HS_STORE_GET_CHECKS, err);
    case HS_METHOD_BUNDLES_GET:
        return get_bundle(request, err);
    case HS_METHOD_BUNDLES_REPLAY:
        return hs_task_submit(request, HS_JOB_REPLAY, err);
    case HS_METHOD_BUNDLES_CONFIRM:
        return hs_task_submit(request, HS_JOB_CONFIRM, err);
    case HS_METHOD_HISTORIES_CHECK:
        return hs_task_submit(request, HS_JOB_HISTORY, err);
    case HS_METHOD_HOST_CHECK:
        return hs_task_submit(request, HS_JOB_HOST, err);
    case HS_METHOD_STORE_SEARCH:
        return hs_read_stored(request, HS_STORE_SEARCH, err);
    case HS_METHOD_STORE_GC:
        return hs_gc_start(request, err);
    case HS_METHOD_STORE_BACKUP:
        return hs_backup_start(request, err);
    case HS_METHOD_TOKENS_ADD:
        return add_token(request, err);
    case HS_METHOD_TOKENS_LIST:
        return hs_read_stored(request, HS_STORE_LIST_TOKENS, err);
    case HS_METHOD_TOKENS_REVOKE:
        return hs_read_stored(request, HS_STORE_REVOKE_TOKEN, err);
    case HS_METHOD_WORKERS_LIST:
        return hs_workers_describe(request, err);
    case HS_METHOD_WORKERS_TRUST:
        return hs_workers_set_trust(request, err);
    case HS_METHOD_WORKERS_REGISTER:
        return hs_workers_register(request, err);
    case HS_METHOD_WORKERS_OUTLOOK:
        return hs_workers_relay(request, HS_STORE_GET_OUTLOOK, err);
    case HS_METHOD_WORKERS_LEAVE:
        return hs_workers_relay(request, HS_STORE_REMOVE_WORKER, err);
    case HS_METHOD_JOBS_LEASE:
        return hs_workers_relay(request, HS_STORE_LEASE_JOB, err);
    case HS_METHOD_JOBS_HEARTBEAT:
        return hs_workers_relay(request, HS_STORE_RENEW_JOB, err);
    case HS_METHOD_JOBS_COMPLETE:
        return hs_workers_relay(request, HS_STORE_COMPLETE_JOB, err);
    case HS_METHOD_JOBS_FAIL:
        return hs_workers_relay(request, HS_STORE_FAIL_JOB, err);
    case HS_METHOD_COUNT:
        break;
    }
    hs_assert_failed("every method is performed", __FILE__, __LINE__);
}
