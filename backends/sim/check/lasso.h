/* SPDX-License-Identifier: Apache-2.0 */
/* Finds a path that runs into a cycle, in a graph that is numbered breadth first. */
#pragma once

#include "protocol/base/macro.h"

/* Three arrays. Node n has the edges from targets[ends[n - 1]] up to targets[ends[n]]. Nodes count from 1,
 * and those beyond ends have no edges. */
typedef struct hs_graph {
    uint32_t *depths;
    uint64_t *ends;
    uint32_t *targets;
} hs_graph;

enum {
    HS_LASSO_BYTES_A_NODE = 32 /* that hs_lasso_find takes */
};

/* Returns an array of the nodes of a cycle, from the one of least depth on; or NULL if there is none. That
 * depth and the cycle's length have the least sum there is, unless settling that took over effort edges. */
uint32_t *hs_lasso_find(const hs_graph *graph, uint64_t effort);
