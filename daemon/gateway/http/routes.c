/* SPDX-License-Identifier: Apache-2.0 */
/* The table of REST routes. */
#include "daemon/gateway/http/routes.h"

#include "daemon/gateway/views/all.h"
#include "protocol/base/text.h"

const hs_route hs_routes[] = {
    {"GET", "/health", &hs_view_health, 200},
    {"GET", "/me", &hs_view_me, 200},
    {"GET", "/targets", &hs_view_list_targets, 200, HS_ROUTE_LIST, "targets"},
    {"GET", "/runs", &hs_view_list_runs, 200, HS_ROUTE_LIST, "runs"},
    {"POST", "/runs", &hs_view_start_run, 201},
    {"GET", "/runs/{run_id}", &hs_view_get_run, 200},
    {"POST", "/runs/{run_id}/cancel", &hs_view_cancel_run, 200},
    {"GET", "/runs/{run_id}/events", &hs_view_list_events, 200, HS_ROUTE_EVENTS},
    {"GET", "/runs/{run_id}/properties", &hs_view_get_properties, 200, HS_ROUTE_LIST, "properties"},
    {"GET", "/runs/{run_id}/properties/{idx}", &hs_view_get_property, 200, HS_ROUTE_LIST, "seeds"},
    {"GET", "/runs/{run_id}/trials", &hs_view_list_trials, 200, HS_ROUTE_LIST, "trials"},
    {"GET", "/runs/{run_id}/trials/{seq}", &hs_view_get_trial, 200},
    {"GET", "/runs/{run_id}/trials/{seq}/output/{stream}", &hs_view_get_output, 200, HS_ROUTE_TEXT, "text"},
    {"GET", "/runs/{run_id}/strip", &hs_view_get_strip, 200},
    {"GET", "/runs/{run_id}/coverage", &hs_view_get_coverage, 200},
    {"GET", "/failures", &hs_view_list_failures, 200, HS_ROUTE_LIST, "failures"},
    {"GET", "/failures/{failure_id}", &hs_view_get_failure, 200},
    {"GET", "/failures/{failure_id}/checks", &hs_view_get_failure_checks, 200},
    {"GET", "/failures/{failure_id}/confirm", &hs_view_get_confirmation, 200},
    {"POST", "/failures/{failure_id}/confirm", &hs_view_start_confirmation, 202},
    {"GET", "/bundles/{hash}", &hs_view_get_bundle, 200, HS_ROUTE_TEXT, "bundle"},
    {"POST", "/replay", &hs_view_replay_bundle, 200},
    {"POST", "/history", &hs_view_check_history, 200},
    {"POST", "/walk", &hs_view_walk_target, 200},
    {"GET", "/search", &hs_view_search, 200},
    {"GET", "/workers", &hs_view_list_workers, 200, HS_ROUTE_LIST, "workers"},
    {"POST", "/workers/{worker_id}/trust", &hs_view_trust_worker, 200},
    {"POST", "/worker/register", &hs_view_register_worker, 200},
    {"POST", "/worker/lease", &hs_view_lease_job, 200},
    {"POST", "/worker/jobs/{job_id}/heartbeat", &hs_view_renew_lease, 200},
    {"POST", "/worker/jobs/{job_id}/complete", &hs_view_complete_job, 200},
    {"POST", "/worker/jobs/{job_id}/fail", &hs_view_fail_job, 200},
    {"POST", "/worker/outlook", &hs_view_get_outlook, 200},
    {"POST", "/worker/leave", &hs_view_leave, 200},
    {0},
};

/* params may be NULL. */
static bool match(const char *pattern, const char *path, json_object *params) {
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        size_t name_length = strcspn(++pattern, "}"), length = strcspn(path, "/");
        if (length == 0)
            return false;
        if (params) {
            HS_AUTO_FREE char *name = hs_strndup(pattern, name_length);
            hs_set(params, name, hs_new_bytes(path, length));
        }
        pattern += name_length + 1;
        path += length;
    }
    return !*path;
}

json_object *hs_route_match(const hs_route *route, const char *path) {
    if (!match(route->path, path, NULL))
        return NULL;
    json_object *params = hs_new_object();
    (void)match(route->path, path, params);
    return params;
}

bool hs_route_has_in_path(const hs_route *route, const char *param) {
    HS_AUTO_FREE char *braced = hs_format("{%s}", param);
    return strstr(route->path, braced);
}
