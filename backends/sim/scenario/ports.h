/* SPDX-License-Identifier: Apache-2.0 */
/* The calls with which the test waits for output. */
#pragma once

#include <hairspring/scenario.h>

void hs_ports_offer(hs_scene_calls *calls);
