/* SPDX-License-Identifier: Apache-2.0 */
/* The story of a failure, from the object that docs/output.md describes. */
#pragma once

#include "ctl/report/print.h"
#include "protocol/base/value.h"

/* What went wrong, the steps that led there, the threads, the end of the output and the notes. */
void hs_report_story(hs_printer *out, json_object *failure);
void hs_report_threads(hs_printer *out, json_object *failure);

/* "bundle:" and the indented bundle, which can be pasted back from a log. */
void hs_report_bundle(hs_printer *out, json_object *failure);
