/* SPDX-License-Identifier: Apache-2.0 */
/* The calls that handlers make, some of which the test makes too. */
#pragma once

#include <hairspring/scenario.h>

void hs_acts_offer(hs_scene_calls *calls);
