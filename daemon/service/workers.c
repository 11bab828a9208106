/* SPDX-License-Identifier: Apache-2.0 */
/* The methods for workers, and about them. */
#include "protocol/control/workers.h"

#include "daemon/log/log.h"
#include "daemon/service/internal.h"
#include "protocol/base/alloc.h"
#include "protocol/base/clock.h"
#include "protocol/base/hash.h"
#include "protocol/base/json_text.h"
#include "protocol/base/text.h"
#include "protocol/control/token.h"

void hs_service_take_workers(hs_service *service) {
    service->takes_workers = true;
    hs_store_listen(service->host.store, hs_seekers_hear, service);
    hs_store_listen(service->host.store, hs_postings_hear, service);
}

/* Turns a worker's parameters into the store's. */
static void prepare(hs_request *request) {
    json_object *params = request->params;
    const char *secret = hs_get_text(params, "worker_secret", ""), *error = hs_get_text(params, "error", "");
    hs_set_text(params, "secret_digest", hs_digest_bytes(secret, strlen(secret)).hex);
    json_object_object_del(params, "worker_secret");
    hs_set_u64(params, "lease_ms", request->service->settings->lease_secs * 1000);
    HS_AUTO_FREE char *line = hs_text_clean(error, strnlen(error, HS_ERROR_BYTES_MAX / 2), HS_TEXT_LINE);
    hs_set_text(params, "error", line);
}

int hs_workers_relay(hs_request *request, hs_store_op op, hs_error *err) {
    prepare(request);
    if (op == HS_STORE_LEASE_JOB)
        return hs_seekers_add(request, err);
    if (op == HS_STORE_FAIL_JOB)
        hs_log(LOG_NOTICE, NULL, "worker %.80s gives a job back: %s",
               hs_get_text(request->params, "worker_id", ""), hs_get_text(request->params, "error", ""));
    return hs_read_stored(request, op, err);
}

static void on_registered(void *context, json_object *result, const hs_error *err) {
    hs_request *request = context;
    if (!hs_request_returned(request, err))
        return;
    hs_log(LOG_INFO, NULL, "worker %s has registered as %s", hs_get_text(request->params, "name", ""),
           hs_get_text(request->params, "worker_id", ""));
    hs_request_answer(request, json_object_get(request->kept));
}

int hs_workers_register(hs_request *request, hs_error *err) {
    json_object *params = request->params;
    const char *name = hs_get_text(params, "name", "");
    HS_AUTO_FREE char *line = hs_text_line(name);
    HS_AUTO_FREE char *caps = hs_json_text(hs_get(params, "caps"), false);
    if (!*name || strlen(name) > HS_WORKER_NAME_BYTES_MAX || !hs_text_is(name, line))
        return hs_error_say(err, -EINVAL, "a worker's name is 1 to %d bytes, with no control character",
                            HS_WORKER_NAME_BYTES_MAX);
    if (strlen(caps) > HS_WORKER_CAPS_BYTES_MAX)
        return hs_error_say(err, -EINVAL, "'caps' has more than %d bytes", HS_WORKER_CAPS_BYTES_MAX);

    HS_AUTO_FREE char *secret = hs_token_new();
    request->kept = hs_new_object();
    hs_record_set_id(request->kept, "worker_id", "wrk");
    hs_set_text(request->kept, "worker_secret", secret);
    hs_set_text(params, "worker_id", hs_get_text(request->kept, "worker_id", ""));
    hs_set_text(params, "worker_secret", secret);
    hs_set(params, "caps", json_object_get(hs_get(params, "caps")) ?: hs_new_object());
    hs_set_bool(params, "trusted", hs_get_bool(params, "trusted"));
    prepare(request);
    return hs_request_ask(request, HS_STORE_ADD_WORKER, params, on_registered, err);
}

int hs_workers_set_trust(hs_request *request, hs_error *err) {
    if (!hs_text_is(hs_get_text(request->params, "worker_id", ""), HS_LOCAL_WORKER_ID))
        return hs_read_stored(request, HS_STORE_TRUST_WORKER, err);
    if (!hs_get_bool(request->params, "trusted"))
        return hs_error_say(err, -EINVAL, "the daemon's own worker is always trusted");
    json_object *result = hs_new_object();
    hs_set_bool(result, "ok", true);
    hs_request_answer(request, result);
    return 0;
}

static json_object *new_local_worker(const hs_service *service, size_t running) {
    json_object *worker = hs_new_object();
    hs_set_text(worker, "id", HS_LOCAL_WORKER_ID);
    hs_set_text(worker, "name", "local");
    hs_set_text(worker, "state", running > 0 ? "busy" : "idle");
    hs_set_bool(worker, "trusted", true);
    hs_set_u64(worker, "registered_at", hs_get_u64(service->host.facts, "started_at", 0));
    hs_set_u64(worker, "last_seen", hs_clock_epoch_ms());
    hs_set_u64(worker, "leased_jobs", running);
    hs_set_u64(worker, "max_running", service->settings->max_running);
    hs_set(worker, "capabilities", NULL);
    hs_set(worker, "caps_json", NULL);
    json_object *jobs = hs_set(worker, "current_jobs", hs_new_array());
    HS_AUTO_VALUE json_object *runs = hs_tasks_running_runs(service);
    HS_VALUE_FOREACH(run, runs) {
        json_object *job = hs_push(jobs, hs_new_object());
        hs_set_text(job, "run_id", hs_get_text(run, "id", NULL));
        hs_set_text(job, "kind", hs_get_text(run, "mode", NULL));
        hs_set_u64(job, "attempts", 1);
        hs_set(job, "lease_until", NULL);
    }
    return worker;
}

/* Adds this daemon to what the store found. */
static void complete_list(const hs_request *request, json_object *found) {
    size_t running, queued;
    hs_tasks_count(request->service, &running, &queued);
    json_object *queue = hs_set(found, "queue", hs_new_object());
    hs_set_u64(queue, "running", running);
    hs_set_u64(queue, "queued", queued);
    json_object *all = hs_new_array();
    if (!request->service->settings->remote_only && !hs_get(request->params, "cursor"))
        hs_push(all, new_local_worker(request->service, running));
    HS_VALUE_FOREACH(worker, hs_get(found, "workers")) {
        json_object *caps = hs_get(worker, "capabilities");
        HS_AUTO_FREE char *text = hs_json_text(caps, false);
        hs_set_text(worker, "caps_json", text);
        hs_set_u64(worker, "max_running", 1);
        hs_push(all, json_object_get(worker));
    }
    hs_set(found, "workers", all);
}

static void on_listed(void *context, json_object *found, const hs_error *err) {
    hs_request *request = context;
    if (!hs_read_returned(request, found, err))
        return;
    complete_list(request, found);
    hs_request_answer(request, json_object_get(found));
}

int hs_workers_describe(hs_request *request, hs_error *err) {
    return hs_read_ask(request, HS_STORE_LIST_WORKERS, on_listed, err);
}
