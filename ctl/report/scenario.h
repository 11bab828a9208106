/* SPDX-License-Identifier: Apache-2.0 */
/* The parts of a scenario's report that differ from a model's. */
#pragma once

#include "ctl/report/print.h"
#include "protocol/base/value.h"

static inline bool hs_outcome_is_scenario(json_object *outcome) {
    return hs_get(outcome, "executions");
}

/* "8 executions, 3 of them discarded", with no end of line. */
void hs_report_executions(hs_printer *out, json_object *outcome);

/* A line for each hs_continue_if that discarded any. */
void hs_report_discards(hs_printer *out, json_object *outcome);
