/* SPDX-License-Identifier: Apache-2.0 */
/* The model checker, as an executor runs it. */
#pragma once

#include "backends/sim/machine.h"

/* Visits the model's states as the job's check options say. The process is not fit for another trial after.
 */
void hs_check_model(hs_machine *machine, const hs_job *job, hs_trial_result *result);
