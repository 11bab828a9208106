/* SPDX-License-Identifier: Apache-2.0 */
/* A run's table of properties, for people. */
#pragma once

#include "ctl/report/print.h"
#include "protocol/base/value.h"

/* Prints nothing for a program that sent no events. */
void hs_report_properties(hs_printer *out, json_object *outcome);
