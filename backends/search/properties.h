/* SPDX-License-Identifier: Apache-2.0 */
/* A run's table of properties, from the events of its trials. Its size does not depend on their number. */
#pragma once

#include "backends/search/trial.h"
#include "protocol/job/job.h"
#include "protocol/job/rows.h"

/* How far some trials' events can be trusted. */
typedef struct hs_evidence {
    uint64_t rated;     /* the trial has a verdict, and its events came whole */
    uint64_t claimable; /* rated, and not perturbing */
    uint64_t degraded, unreported, perturbing;
} hs_evidence;

/* All zeroes is the empty table. */
typedef struct hs_properties {
    struct hs_property_slot *slots; /* a hash map by id */
    size_t text_bytes;
    uint64_t work;
    hs_evidence evidence;
    uint64_t first_failing_seed;
    bool has_failed;
    bool is_cut;                  /* some properties found no room */
    char marks[HS_MARKS_MAX + 1]; /* of the latest trial */
} hs_properties;

/* Call it in trial order, once the verdict is final. */
void hs_properties_add(hs_properties *table, uint64_t seed, const hs_trial_result *result);

/* Sets "work", "properties" and "property_run" of an outcome, which already says how the run ended. Only a
 * run that is complete, and so was not stopped by a failure, an error or the user, can call a property unmet.
 */
void hs_properties_report(const hs_properties *table, bool is_complete, const hs_job *job,
                          uint64_t trials_budget, json_object *outcome);

void hs_properties_done(hs_properties *table);
