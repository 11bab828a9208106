/* SPDX-License-Identifier: Apache-2.0 */
/* The sim backend: explores a state machine written on <hairspring/model.h>. */
#pragma once

#include "backends/search/backend.h"

extern const hs_backend_ops hs_sim_backend;

/* Makes result a violation: the subject, a "model" say, crashed or hung in place. */
void hs_sim_blame(const hs_casualty *casualty, const char *subject, const char *place,
                  hs_trial_result *result);
