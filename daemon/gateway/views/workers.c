/* SPDX-License-Identifier: Apache-2.0 */
/* Views of the workers. The only one is the daemon itself. */
#include "daemon/gateway/views/call.h"
#include "daemon/gateway/views/table.h"
#include "protocol/base/clock.h"
#include "protocol/base/text.h"

#define LOCAL_ID "wrk_0000000000000000"

void hs_view_name_worker(json_object *to, const char *key, const hs_caller *caller) {
    if (caller->role >= HS_ROLE_RUN)
        hs_set_text(to, key, LOCAL_ID);
    else
        json_object_object_del(to, key);
}

static void tell_workers(hs_view_call *call, json_object *page) {
    json_object *status = call->kept, *reply = hs_new_object();
    hs_set(reply, "queue", hs_view_pick(status, HS_NAMES("queued", "running")));
    json_object *worker =
        hs_view_pick(status, HS_NAMES("registered_at=started_at", "leased_jobs=running", "max_running"));
    hs_push(hs_set(reply, "workers", hs_new_array()), worker);
    hs_view_name_worker(worker, "id", &call->caller);
    hs_set_text(worker, "name", "local");
    hs_set_text(worker, "state", hs_get_u64(status, "running", 0) > 0 ? "busy" : "idle");
    hs_set_bool(worker, "trusted", true);
    hs_set_u64(worker, "last_seen", hs_clock_epoch_ms());
    hs_set(worker, "capabilities", NULL);
    hs_set(worker, "caps_json", NULL);
    json_object *jobs = hs_set(worker, "current_jobs", hs_new_array());
    HS_VALUE_FOREACH(run, hs_get(page, "runs"))
        hs_set(
            hs_push(jobs, hs_view_pick(run, HS_NAMES("run_id=id", "kind=mode", "attempts=ingest_attempt"))),
            "lease_until", NULL);
    hs_view_reply(call, reply);
}

static void find_jobs(hs_view_call *call, json_object *status) {
    call->kept = json_object_get(status);
    json_object *args = hs_new_object();
    hs_set_text(args, "state", "running");
    hs_set_u64(args, "limit", HS_PAGE_ROWS_MAX);
    hs_view_ask(call, HS_METHOD_RUNS_LIST, args, tell_workers);
}

static void list_workers(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_DAEMON_STATUS, NULL, find_jobs);
}

const hs_view hs_view_list_workers = {"list_workers", HS_ROLE_READ, "List the workers, and count the queue",
                                      NULL, list_workers};

static void trust_worker(hs_view_call *call) {
    const char *id = hs_get_text(call->params, "worker_id", "");
    if (!hs_text_is(id, LOCAL_ID)) {
        hs_view_refuse(call, 404, "not_found", "there is no worker %.80s", id);
    } else if (!hs_get_bool(call->params, "trusted")) {
        hs_view_refuse(call, 400, "bad_request", "the daemon's own worker is always trusted");
    } else {
        json_object *reply = hs_new_object();
        hs_set_bool(reply, "ok", true);
        hs_view_reply(call, reply);
    }
}

const hs_view hs_view_trust_worker = {
    "trust_worker",
    HS_ROLE_ADMIN,
    "Say whether a worker's results are to be believed",
    HS_PARAMS({"worker_id", HS_PARAM_TEXT, "The id of a worker", .required = true},
              {"trusted", HS_PARAM_BOOL, "Whether they are", .required = true}),
    trust_worker,
};
