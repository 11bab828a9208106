/* SPDX-License-Identifier: Apache-2.0 */
/* Every view, by the file that defines it. */
#pragma once

#include "daemon/gateway/views/view.h"

/* server.c */
extern const hs_view hs_view_health, hs_view_me, hs_view_list_targets;

/* runs.c */
extern const hs_view hs_view_list_runs, hs_view_start_run, hs_view_get_run, hs_view_wait_run,
    hs_view_cancel_run, hs_view_list_events;

/* failures.c */
extern const hs_view hs_view_list_failures, hs_view_get_failure, hs_view_get_bundle, hs_view_replay_bundle;

/* properties.c */
extern const hs_view hs_view_get_properties, hs_view_get_property;

/* trials.c */
extern const hs_view hs_view_list_trials, hs_view_get_trial, hs_view_get_output, hs_view_get_strip,
    hs_view_get_coverage;

/* confirm.c */
extern const hs_view hs_view_get_failure_checks, hs_view_confirm_failure, hs_view_start_confirmation,
    hs_view_get_confirmation;
void hs_views_forget_confirmations(hs_views *views);

/* histories.c */
extern const hs_view hs_view_check_history, hs_view_walk_target;

/* search.c */
extern const hs_view hs_view_search;

/* workers.c */
extern const hs_view hs_view_list_workers, hs_view_trust_worker;
extern const hs_view hs_view_register_worker, hs_view_get_outlook, hs_view_leave;
/* The first replies with NULL if there is no job. */
extern const hs_view hs_view_lease_job, hs_view_renew_lease, hs_view_complete_job, hs_view_fail_job;
/* Sets the key to the id of the daemon's worker, or removes it if the caller may not know that. */
void hs_view_name_worker(json_object *to, const char *key, const hs_caller *caller);
