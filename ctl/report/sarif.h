/* SPDX-License-Identifier: Apache-2.0 */
/* SARIF 2.1.0, as docs/reports.md describes it. */
#pragma once

#include "ctl/report/print.h"
#include "protocol/base/value.h"

/* rows is a list of the rows of docs/output.md. */
void hs_print_sarif(hs_printer *out, json_object *rows);
