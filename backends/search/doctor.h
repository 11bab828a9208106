/* SPDX-License-Identifier: Apache-2.0 */
/* Checks that the target is deterministic, and fills in the run's outcome. */
#pragma once

#include "backends/search/run.h"

void hs_doctor(hs_run *run);
