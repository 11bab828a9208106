/* SPDX-License-Identifier: Apache-2.0 */
/* Runs workers on threads of their own, and watches them. */
#pragma once

#include "backends/sim/check/checker.h"

/* Meanwhile it puts the counts on the trail and enforces the limits of time and memory. If a callback
 * crashes, exits or hangs, its path becomes the casualty's witness, and this returns with threads still
 * about. */
void hs_watch(hs_checker *checker, size_t count, void (*work)(hs_worker *worker));
