/* SPDX-License-Identifier: Apache-2.0 */
/* Moves items through the graph, and runs its handlers. */
#pragma once

#include "backends/sim/scenario/stage.h"

/* Empties the graph for another execution. */
void hs_flow_reset(hs_stage *stage);

/* Queues a copy of item from whoever is running. */
void hs_flow_send(hs_stage *stage, hs_site site, hs_pipe *pipe, int member, const void *item);

/* Does the work that needs no decision. */
void hs_flow_settle(hs_stage *stage);

/* Runs any one tick of a settled graph, and settles it again. False if none can run. */
bool hs_flow_tick(hs_stage *stage);

/* Whether the items in inbox could have arrived in another order. */
static inline bool hs_flow_is_open(const hs_pipe *pipe, const hs_inbox *inbox) {
    return pipe->ordering == HS_UNORDERED || inbox->has_several_senders;
}

/* Refuses deed, which would show an order, if the running handler gets its items in just one of many. */
void hs_flow_check_order(hs_stage *stage, hs_site site, const char *deed);
