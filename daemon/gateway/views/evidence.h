/* SPDX-License-Identifier: Apache-2.0 */
/* How far a run's properties can be believed. Each takes a result of runs.get, and returns a new value. */
#pragma once

#include "protocol/base/value.h"

/* How the run ended, in words. Borrowed from found. */
const char *hs_evidence_completion_label(json_object *found);

json_object *hs_evidence_summary(json_object *found);
json_object *hs_evidence_header(json_object *found);

/* Whether it may be said that the properties held, and with which reservations. */
json_object *hs_evidence_claim(json_object *found);
