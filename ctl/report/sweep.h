/* SPDX-License-Identifier: Apache-2.0 */
/* The counts and the rate of a sweep, for people. */
#pragma once

#include "ctl/report/print.h"
#include "protocol/base/value.h"

/* Prints nothing for an outcome that is not a sweep's. */
void hs_report_sweep(hs_printer *out, json_object *outcome);
