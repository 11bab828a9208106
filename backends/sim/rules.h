/* SPDX-License-Identifier: Apache-2.0 */
/* What a job says about its model beyond the code: the parameters, and whether a check's rules apply. A
 * bundle records both, so that its path means the same when it is replayed. */
#pragma once

#include "protocol/job/job.h"

typedef struct hs_sim_rules {
    hs_pair *params;
    /* A check's path is judged only for the failure that is sought, which may be a deadlock or a cycle. */
    bool of_check;
    bool deadlock;
    bool symmetry;
} hs_sim_rules;

void hs_sim_rules_init(hs_sim_rules *rules, const hs_job *job);
void hs_sim_rules_done(hs_sim_rules *rules);
void hs_sim_rules_describe(const hs_sim_rules *rules, json_object *facts);
