/* SPDX-License-Identifier: Apache-2.0 */
/* Points: the places in translated code where a site's visits are counted. */
#pragma once

#include "backends/process/native/cpu/cache.h"

/* Writes a point for instruction at the end of the hot code. */
void hs_point_add(const hs_instruction *instruction, uint64_t site_id);

/* Turns the cache's points on and off to match the sites that are watched. */
void hs_points_update(void);
