/* SPDX-License-Identifier: Apache-2.0 */
/* The coordinator's part in checking histories. */
#pragma once

#include "backends/search/run.h"

/* Gives the job its rules if its trials have histories, and adds the user's own model to them, compiled. */
int hs_histories_prepare(hs_job *job, hs_error *err);

/* Carries out a job of the mode `history`. */
void hs_histories_check(hs_run *run);
