/* SPDX-License-Identifier: Apache-2.0 */
/* Follows a bundle's choices, and decides what a miss means from what has changed since it was made. */
#include "backends/search/replay.h"

#include <inttypes.h>

#include "backends/search/check.h"
#include "backends/search/crew.h"
#include "backends/search/debug.h"
#include "backends/search/failure.h"
#include "backends/search/recording.h"
#include "backends/search/search.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

typedef struct replay {
    hs_run *run;
    hs_recording recorded;
    hs_trial_result result;
    hs_changes changes;
} replay;

static void find_changes(replay *self) {
    hs_changes_done(&self->changes);
    self->changes = hs_recording_changes(&self->recorded, self->run, self->result.detail);
    hs_set(self->run->outcome, "changes", json_object_get(self->changes.sentences));
    hs_set_bool(self->run->outcome, "environment_changed", self->changes.environment);
}

static void abort_replay(replay *self, const char *message) {
    hs_error err;
    hs_error_format(&err, -EINVAL, false, "%s", message);
    hs_run_abort(self->run, &err);
}

static bool refuse_loader(replay *self) {
    if (!self->run->job->exact || self->run->job->allow_environment_change)
        return false;
    find_changes(self);
    if (!self->changes.loader)
        return false;
    abort_replay(self, "the C library or the loader differs from the bundle's; pass "
                       "--allow-environment-change to replay it all the same");
    hs_set_text(self->run->outcome, "error_code", "environment_mismatch");
    return true;
}

static bool is_recorded_failure(const replay *self, const char *identity) {
    return !self->recorded.identity || hs_text_is(identity, self->recorded.identity);
}

static void summarize_failure(replay *self, const char *if_same) {
    json_object *outcome = self->run->outcome;
    json_object *failure = hs_get(outcome, "failure");
    bool same = is_recorded_failure(self, hs_get_text(failure, "identity", ""));
    hs_set_bool(outcome, "same_failure", same);
    hs_set_format(outcome, "summary", "%s: %s",
                  same ? if_same : "NOT reproduced, but it fails in another way",
                  hs_get_text(failure, "message", ""));
}

/* The bundle's own failure has been seen twice by now. Another has yet to be confirmed. */
static bool report_violation(replay *self) {
    hs_run *run = self->run;
    if (!self->recorded.identity && !hs_recording_recurs(&self->recorded, run->backend, &self->result))
        self->recorded.identity = ""; /* whatever it was, no failure of ours has this one */
    HS_CLEANUP(hs_finding_done) hs_finding finding = {0};
    if (is_recorded_failure(self, self->result.identity)) {
        if (self->recorded.trace_hash && self->recorded.trace_hash != self->result.trace_hash &&
            !self->changes.program)
            hs_run_warn(run, "the failure recurred, but not by exactly the recorded course");
        hs_set_bool(run->outcome, "reproduced", true);
        hs_finding_init(&finding, &self->recorded.request, &self->result);
    } else if (hs_finding_confirm(run, &self->recorded.request, &self->result, &finding)) {
        hs_finding_shrink(run, &finding);
    } else {
        return false;
    }
    hs_failure_report(run, &finding);
    summarize_failure(self, "reproduced");
    return true;
}

static void search_again(replay *self) {
    hs_run *run = self->run;
    bool is_cycle = hs_text_after(self->recorded.identity ?: "", "cycle:"); /* which only a check can find */
    if (is_cycle)
        hs_check(run);
    else
        hs_search(run, &self->recorded.request);
    uint64_t trials = hs_get_u64(run->outcome, "rated", 0);
    if (hs_run_has_status(run, "failed"))
        summarize_failure(self, "reproduced: it still fails, by other choices");
    else if (hs_run_has_status(run, "passed") && is_cycle)
        hs_set_text(run->outcome, "summary", "NOT reproduced: a complete check finds no failure");
    else if (hs_run_has_status(run, "passed"))
        hs_set_format(run->outcome, "summary", "NOT reproduced: no longer found in %" PRIu64 " trial%s",
                      trials, hs_plural(trials));
}

static void judge_exact_miss(replay *self) {
    hs_run *run = self->run;
    if (self->result.choices_missed > 0 && hs_run_counts_steps(run))
        abort_replay(self, "the bundle names an action that is not enabled; without --exact, replay follows "
                           "the rest and searches near it");
    else if (self->changes.program || self->changes.environment)
        hs_run_set_inconclusive(run, "the recorded choices did not fail, but the %s has changed",
                                self->changes.program ? "program" : "environment");
    else
        hs_set_text(run->outcome, "summary", "NOT reproduced: the recorded choices did not fail");
}

static void judge_miss(replay *self) {
    if (self->run->job->exact)
        judge_exact_miss(self);
    else if (self->changes.program || self->changes.program_unknown || self->run->job->is_control ||
             self->run->job->params)
        search_again(self);
    else
        hs_run_set_inconclusive(
            self->run, "the recorded choices did not fail although the program is unchanged; %s",
            self->changes.environment ? "the environment differs"
                                      : "it may depend on something that the bundle does not record");
}

static void follow(replay *self) {
    hs_run *run = self->run;
    if (!hs_text_is(self->recorded.bundle->backend, run->backend->ops->name)) {
        hs_run_set_inconclusive(run,
                                "the bundle was recorded by the %.64s backend, and this target runs on %s",
                                self->recorded.bundle->backend, run->backend->ops->name);
        return;
    }
    if (run->job->debug && !run->backend->ops->can_debug) {
        abort_replay(self, "only a program under the native engine can be debugged");
        return;
    }
    if (refuse_loader(self))
        return;

    run->progress.phase = "confirming";
    hs_run_cold(run, &self->recorded.request, &self->result);
    if (hs_run_halted(run))
        return;
    hs_set_u64(run->outcome, "trials", 1);
    find_changes(self);
    if (hs_get_text(self->result.detail, "discard", NULL))
        hs_run_warn(run, "the recorded execution is discarded at %s",
                    hs_get_text(self->result.detail, "discard", ""));
    if (self->result.verdict == HS_VERDICT_PASS)
        judge_miss(self);
    else if (self->result.verdict == HS_VERDICT_UNRATED || !report_violation(self))
        hs_run_set_inconclusive(run, "the trial could not be rated (%s): %s",
                                hs_unrated_name(self->result.unrated), self->result.message);
}

/* By the new bundle, since the failure may have been found by other choices than the recorded ones. */
static void debug_failure(hs_run *run) {
    json_object *failure = hs_get(run->outcome, "failure");
    HS_CLEANUP(hs_recording_done) hs_recording again = {0};
    hs_error err;
    if (hs_recording_load(&again, run, hs_get_text(failure, "bundle", ""), &err) < 0) {
        hs_run_warn(run, "the failure's trace is too long to debug");
    } else {
        again.request.flags = HS_TRIAL_COLD | HS_TRIAL_DEBUG;
        hs_debug_failure(run, &again.request);
    }
}

void hs_replay(hs_run *run) {
    hs_set_bool(run->outcome, "reproduced", false);
    hs_set_bool(run->outcome, "same_failure", false);
    hs_set(run->outcome, "changes", hs_new_array());
    hs_set_bool(run->outcome, "environment_changed", false);
    hs_set_u64(run->outcome, "trials", 0);
    hs_set_text(run->outcome, "summary", "NOT reproduced");

    replay self = {.run = run};
    hs_error err;
    if (hs_recording_load(&self.recorded, run, run->job->bundle ?: "", &err) < 0)
        hs_run_abort(run, &err);
    else
        follow(&self);
    if (hs_run_has_status(run, "inconclusive"))
        hs_set_format(run->outcome, "summary", "NOT reproduced: %s", hs_get_text(run->outcome, "error", ""));
    if (run->job->debug && hs_get(run->outcome, "failure") && !hs_run_halted(run))
        debug_failure(run);
    hs_changes_done(&self.changes);
    hs_trial_result_done(&self.result);
    hs_recording_done(&self.recorded);
}
