/* SPDX-License-Identifier: Apache-2.0 */
/* Decides independent parts on all cores. */
#pragma once

#include "backends/history/checker.h"
#include "backends/history/search.h"

typedef struct hs_task {
    hs_part part;
    hs_decision decision;
    hs_halt halt; /* why the verdict is unknown */
    uint64_t steps;
} hs_task;

/* Returns an invalid task, or else an undecided one, or else NULL. Which does not depend on the number of
 * threads. A quick try gives each part only about as many steps as an easy one needs. */
const hs_task *hs_run_tasks(hs_checker *checker, hs_task *tasks, size_t count, bool is_quick_try);
