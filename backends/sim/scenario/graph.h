/* SPDX-License-Identifier: Apache-2.0 */
/* The calls with which build makes the graph, and what their handles stand for. */
#pragma once

#include "backends/sim/scenario/stage.h"

void hs_graph_offer(hs_scene_calls *calls);

/* Gives each handler its roles, once build has returned. */
void hs_graph_finish(hs_stage *stage);

/* These refuse a handle that build did not make. */
hs_pipe *hs_graph_pipe(hs_stage *stage, hs_site site, hs_stream stream);
hs_cell *hs_graph_cell(hs_stage *stage, hs_site site, hs_snapshot snapshot);

/* Refuses an empty explanation. */
const char *hs_graph_why(hs_stage *stage, hs_site site, const char *why);
