/* SPDX-License-Identifier: Apache-2.0 */
/* The list of views. */
#include "daemon/gateway/views/all.h"

#include "protocol/base/text.h"

const hs_view *const hs_view_table[] = {
    &hs_view_health,
    &hs_view_me,
    &hs_view_list_targets,
    &hs_view_walk_target,
    &hs_view_list_runs,
    &hs_view_start_run,
    &hs_view_get_run,
    &hs_view_wait_run,
    &hs_view_cancel_run,
    &hs_view_list_events,
    &hs_view_list_failures,
    &hs_view_get_failure,
    &hs_view_get_bundle,
    &hs_view_replay_bundle,
    &hs_view_get_properties,
    &hs_view_get_property,
    &hs_view_list_trials,
    &hs_view_get_trial,
    &hs_view_get_output,
    &hs_view_get_strip,
    &hs_view_get_coverage,
    &hs_view_get_failure_checks,
    &hs_view_confirm_failure,
    &hs_view_start_confirmation,
    &hs_view_get_confirmation,
    &hs_view_check_history,
    &hs_view_search,
    &hs_view_list_workers,
    &hs_view_trust_worker,
    &hs_view_register_worker,
    &hs_view_get_outlook,
    &hs_view_leave,
    &hs_view_lease_job,
    &hs_view_renew_lease,
    &hs_view_complete_job,
    &hs_view_fail_job,
    NULL,
};

const hs_view *hs_view_find(const char *name) {
    const hs_view *const *view = hs_view_table;
    while (*view && !hs_text_is((*view)->name, name))
        view++;
    return *view;
}

void hs_views_done(hs_views *views) {
    hs_views_forget_confirmations(views);
    HS_ASSERT(views->replays == 0 && views->confirmations == 0);
}
