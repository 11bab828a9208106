/* SPDX-License-Identifier: Apache-2.0 */
/* A failure's checks and its state, for people. */
#pragma once

#include "ctl/report/print.h"
#include "protocol/base/value.h"

/* confirmation has "checks" and "finding". Its last line starts with the finding. */
void hs_report_confirmation(hs_printer *out, json_object *confirmation);
