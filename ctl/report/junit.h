/* SPDX-License-Identifier: Apache-2.0 */
/* JUnit XML, as docs/reports.md describes it. */
#pragma once

#include "ctl/report/print.h"
#include "protocol/base/value.h"

/* rows is a list of the rows of docs/output.md. */
void hs_print_junit(hs_printer *out, json_object *rows);

/* A test case for each history's report. */
void hs_print_history_junit(hs_printer *out, json_object *reports);
