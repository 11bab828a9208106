/* SPDX-License-Identifier: Apache-2.0 */
/* Views of the workers, and those that workers call. */
#include "protocol/control/workers.h"

#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"
#include "protocol/base/text.h"

void hs_view_name_worker(json_object *to, const char *key, const hs_caller *caller) {
    if (caller->role >= HS_ROLE_RUN)
        hs_set_text(to, key, HS_LOCAL_WORKER_ID);
    else
        json_object_object_del(to, key);
}

static void tell_workers(hs_view_call *call, json_object *page) {
    HS_VALUE_FOREACH(worker, hs_get(page, "workers"))
        if (call->caller.role < HS_ROLE_RUN)
            json_object_object_del(worker, "id");
    hs_view_pass(call, page);
}

static void list_workers(hs_view_call *call) {
    json_object *args = hs_view_pick_page(call, HS_PAGE_ROWS_MAX, (const char *const[]){NULL});
    hs_view_ask(call, HS_METHOD_WORKERS_LIST, args, tell_workers);
}

const hs_view hs_view_list_workers = {"list_workers", HS_ROLE_READ, "List the workers, and count the queue",
                                      HS_PARAMS(HS_PARAM_PAGE(HS_PAGE_ROWS_MAX)), list_workers};

static void relay(hs_view_call *call, hs_method_id method) {
    hs_view_ask(call, method, json_object_get(call->params), hs_view_pass);
}

static void trust_worker(hs_view_call *call) {
    relay(call, HS_METHOD_WORKERS_TRUST);
}

const hs_view hs_view_trust_worker = {"trust_worker", HS_ROLE_ADMIN,
                                      "Say whether a worker's results are to be believed",
                                      HS_PARAMS(HS_TRUST_PARAMS), trust_worker};

static bool is_trusted(const hs_view_call *call) {
    HS_AUTO_FREE char *labels = hs_strdup(call->views->trusted_workers ?: "");
    for (char *rest = labels, *label; call->caller.label[0] && (label = strsep(&rest, ","));)
        if (strcasecmp(label + strspn(label, " "), call->caller.label) == 0)
            return true;
    return false;
}

static void register_worker(hs_view_call *call) {
    hs_set_bool(call->params, "trusted", is_trusted(call));
    relay(call, HS_METHOD_WORKERS_REGISTER);
}

const hs_view hs_view_register_worker = {"register_worker", HS_ROLE_RUN, "Become a worker",
                                         HS_PARAMS(HS_REGISTER_PARAMS), register_worker};

static void get_outlook(hs_view_call *call) {
    relay(call, HS_METHOD_WORKERS_OUTLOOK);
}

const hs_view hs_view_get_outlook = {"get_outlook", HS_ROLE_RUN,
                                     "Count the runs that may yet need this worker",
                                     HS_PARAMS(HS_WORKER_PARAMS), get_outlook};

static void leave(hs_view_call *call) {
    relay(call, HS_METHOD_WORKERS_LEAVE);
}

const hs_view hs_view_leave = {"leave", HS_ROLE_RUN, "Stop being a worker, and give any job back",
                               HS_PARAMS(HS_WORKER_PARAMS), leave};

static void tell_job(hs_view_call *call, json_object *result) {
    hs_view_reply(call, json_object_get(hs_get(result, "job")));
}

static void lease_job(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_JOBS_LEASE, json_object_get(call->params), tell_job);
}

const hs_view hs_view_lease_job = {"lease_job", HS_ROLE_RUN, "Take the oldest job that this worker can run",
                                   HS_PARAMS(HS_LEASE_PARAMS), lease_job};

static void renew_lease(hs_view_call *call) {
    relay(call, HS_METHOD_JOBS_HEARTBEAT);
}

const hs_view hs_view_renew_lease = {"renew_lease", HS_ROLE_RUN,
                                     "Keep a job, and learn whether it is still wanted",
                                     HS_PARAMS(HS_TICKET_PARAMS), renew_lease};

static void complete_job(hs_view_call *call) {
    relay(call, HS_METHOD_JOBS_COMPLETE);
}

const hs_view hs_view_complete_job = {"complete_job", HS_ROLE_RUN, "Deliver a job's results",
                                      HS_PARAMS(HS_COMPLETE_PARAMS), complete_job};

static void fail_job(hs_view_call *call) {
    relay(call, HS_METHOD_JOBS_FAIL);
}

const hs_view hs_view_fail_job = {"fail_job", HS_ROLE_RUN, "Give a job back, and say why",
                                  HS_PARAMS(HS_FAIL_PARAMS), fail_job};
