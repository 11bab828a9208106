/* SPDX-License-Identifier: Apache-2.0 */
/* The parts of a check's report that differ from a search's. */
#pragma once

#include "ctl/report/print.h"
#include "protocol/base/value.h"

static inline bool hs_outcome_is_check(json_object *outcome) {
    return hs_get(outcome, "complete");
}

/* How far it went, and with which parameters. */
void hs_report_check_extent(hs_printer *out, json_object *outcome);

/* What it showed of one row of the outcome's properties. */
void hs_report_check_evidence(hs_printer *out, json_object *row);
