/* SPDX-License-Identifier: Apache-2.0 */
/* A check: one trial that tries every choice, and a report on what it found. */
#pragma once

#include "backends/search/run.h"

void hs_check(hs_run *run);
