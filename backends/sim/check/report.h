/* SPDX-License-Identifier: Apache-2.0 */
/* What a check found, as the result of its trial. */
#pragma once

#include "backends/sim/check/checker.h"

void hs_check_report(hs_checker *checker, hs_trial_result *result);
