/* SPDX-License-Identifier: Apache-2.0 */
/* Counts trials and distinct schedules, and keeps a thin search from passing for a thorough one. */
#include "backends/search/tally.h"

#include <inttypes.h>

#include "backends/search/spelling.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    CONVINCING_TRIALS_MIN = 20
};

void hs_tally_add(hs_tally *tally, uint64_t seed, const hs_trial_result *result) {
    tally->trials++;
    tally->steps += result->steps;
    hs_properties_add(&tally->properties, seed, result);
    if (result->verdict != HS_VERDICT_UNRATED) {
        tally->rated++;
        hs_fault_tally_add(&tally->faults, &result->facts);
        hs_census_add(&tally->schedules, hs_table_key(result->schedule_hash));
    } else if (tally->unrated[result->unrated].count++ == 0) {
        tally->unrated[result->unrated].example = hs_strdup(result->message);
    }
}

void hs_tally_done(hs_tally *tally) {
    hs_census_done(&tally->schedules);
    hs_properties_done(&tally->properties);
    for (size_t reason = 0; reason < HS_UNRATED_COUNT; reason++)
        free(HS_TAKE(tally->unrated[reason].example));
}

uint64_t hs_tally_schedules(const hs_tally *tally) {
    return HS_MIN(hs_census_count(&tally->schedules), tally->rated);
}

void hs_tally_report(const hs_tally *tally, bool is_complete, hs_run *run) {
    hs_set_u64(run->outcome, "trials", tally->trials);
    hs_set_u64(run->outcome, "rated", tally->rated);
    hs_set_u64(run->outcome, "inconclusive", tally->trials - tally->rated);
    hs_set_u64(run->outcome, "steps_executed", tally->steps);
    hs_set_u64(run->outcome, "distinct_schedules", hs_tally_schedules(tally));
    hs_set_bool(run->outcome, "distinct_schedules_estimated", !hs_census_is_exact(&tally->schedules));
    uint64_t trials_budget = run->job->target->budget.max_trials ?: run->backend->ops->default_max_trials;
    hs_properties_report(&tally->properties, is_complete, run->job, trials_budget, run->outcome);
    hs_respell_properties(run);
    hs_fault_tally_report(&tally->faults, run);

    json_object *rows = hs_set(run->outcome, "unrated", hs_new_array());
    for (hs_unrated reason = 0; reason < HS_UNRATED_COUNT; reason++) {
        if (tally->unrated[reason].count == 0)
            continue;
        json_object *row = hs_push(rows, hs_new_object());
        hs_set_text(row, "reason", hs_unrated_name(reason));
        hs_set_u64(row, "count", tally->unrated[reason].count);
        hs_set_text(row, "example", tally->unrated[reason].example);
    }
    uint64_t not_repeated = tally->unrated[HS_UNRATED_NOT_REPEATED].count;
    if (not_repeated > 0)
        hs_run_warn(run,
                    "the target is not deterministic: %" PRIu64
                    " failure%s did not recur in a fresh process; "
                    "`hairspringctl doctor` can show where two runs part",
                    not_repeated, hs_plural(not_repeated));
}

static hs_unrated commonest_reason(const hs_tally *tally) {
    hs_unrated commonest = HS_UNRATED_NONE;
    for (hs_unrated reason = 0; reason < HS_UNRATED_COUNT; reason++)
        if (tally->unrated[reason].count > tally->unrated[commonest].count)
            commonest = reason;
    return commonest;
}

void hs_tally_judge_pass(const hs_tally *tally, hs_run *run) {
    uint64_t unrated = tally->trials - tally->rated;
    if (unrated > tally->rated) {
        hs_unrated reason = commonest_reason(tally);
        hs_run_set_inconclusive(run, "%" PRIu64 " of %" PRIu64 " trial%s could not be rated (%s): %s",
                                unrated, tally->trials, hs_plural(tally->trials), hs_unrated_name(reason),
                                tally->unrated[reason].example);
        return;
    }
    if (run->undecided_count > 0) {
        hs_run_set_inconclusive(run, "%" PRIu64 " trial%s failed, but could not be rated when run again",
                                run->undecided_count, hs_plural(run->undecided_count));
        return;
    }
    hs_fault_tally_warn(&tally->faults, run);
    if (hs_tally_schedules(tally) == 1 && tally->rated > 1)
        hs_run_warn(run,
                    "all %" PRIu64 " trials took the same schedule, so no other order of events was tested",
                    tally->rated);
    if (tally->rated < CONVINCING_TRIALS_MIN)
        hs_run_warn(run, "only %" PRIu64 " trial%s rated, which says little; raise the budget", tally->rated,
                    tally->rated == 1 ? " was" : "s were");
}
