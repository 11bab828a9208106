/* SPDX-License-Identifier: Apache-2.0 */
/* The decision points: what the running role gets from each of its inputs. No two sequences of decisions
 * release the same thing. */
#pragma once

#include "backends/sim/scenario/stage.h"

/* Fills every feed of a role that has an item waiting. At least one item is released. */
void hs_release_tick(hs_stage *stage);

/* Puts the feed's released items in any order that the stream allows. */
void hs_release_shuffle(hs_stage *stage, const hs_pipe *pipe, hs_feed *feed);

/* Makes the feed's items a copy of those released. */
void hs_release_copy(hs_stage *stage, const hs_pipe *pipe, hs_feed *feed);

/* The versions of the snapshot that role sees. */
static inline uint32_t **hs_release_versions(const hs_cell *cell, const hs_role *role) {
    return &cell->versions[cell->group->is_cluster ? role->member : 0];
}
