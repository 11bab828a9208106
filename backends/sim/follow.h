/* SPDX-License-Identifier: Apache-2.0 */
/* Takes a machine along recorded choices. */
#pragma once

#include "backends/sim/machine.h"

/* Moves to the initial state that the choices start from. Returns how many of them that took: 0 or 1. */
size_t hs_follow_start(hs_machine *machine, const hs_choice *choices, size_t count);

/* Follows the choices up to the first violation, skipping those that do not apply, and leaves a labelled
 * trace. It calls every callback on the way, so it meets any crash that a search met on the same path. */
void hs_follow(hs_machine *machine, const hs_choice *choices, size_t count);

/* The same for a check's path: the number of an initial state, and then places among the enabled actions. */
void hs_follow_places(hs_machine *machine, const hs_choice *places, size_t count);

/* As hs_follow, with no labels and no audit. */
void hs_follow_quickly(hs_machine *machine, const hs_choice *choices, size_t count);
