/* SPDX-License-Identifier: Apache-2.0 */
/* Depth first settles in linear time whether there is a cycle. Then each node that is shallow enough is tried
 * as the entry of a shorter lasso, breadth first. */
#include "backends/sim/check/lasso.h"

#include "protocol/base/containers.h"

typedef struct finder {
    const hs_graph *graph;
    size_t count;    /* of the nodes that have been expanded, with node 0 */
    uint32_t *cycle; /* the best so far */
    uint64_t length; /* of its lasso */
    uint32_t *marks; /* the entry whose search has seen a node */
    uint32_t *parents;
    uint32_t *queue;
    uint64_t spent;
} finder;

typedef struct frame {
    uint32_t node;
    uint32_t taken; /* of its edges */
} frame;

enum {
    UNSEEN,
    ON_PATH,
    LEFT
};

static uint32_t lowest_from(const frame *path, uint32_t start) {
    uint32_t lowest = start;
    for (const frame *at = &arrlast(path); at->node != start; at--)
        lowest = HS_MIN(lowest, at->node);
    return lowest;
}

/* The lowest node of some cycle that root leads to, or 0. */
static uint32_t descend(const finder *self, uint32_t root, uint8_t *colours, frame **path) {
    const hs_graph *graph = self->graph;
    colours[root] = ON_PATH;
    arrput(*path, ((frame){root, 0}));
    while (arrlenu(*path) > 0) {
        frame *top = &arrlast(*path);
        uint64_t edge = graph->ends[top->node - 1] + top->taken++;
        if (edge == graph->ends[top->node]) {
            colours[arrpop(*path).node] = LEFT;
            continue;
        }
        uint32_t next = graph->targets[edge];
        if (next >= self->count || colours[next] == LEFT)
            continue;
        if (colours[next] == ON_PATH)
            return lowest_from(*path, next);
        colours[next] = ON_PATH;
        arrput(*path, ((frame){next, 0}));
    }
    return 0;
}

static uint32_t find_any_entry(const finder *self) {
    HS_AUTO_FREE uint8_t *colours = hs_alloc(self->count, 1);
    HS_AUTO_ARRAY frame *path = NULL;
    uint32_t entry = 0;
    for (uint32_t root = 1; root < self->count && !entry; root++)
        if (colours[root] == UNSEEN)
            entry = descend(self, root, colours, &path);
    return entry;
}

static void keep_cycle(finder *self, uint32_t entry, uint32_t last, size_t steps) {
    arrsetlen(self->cycle, steps);
    for (size_t i = steps; i-- > 0; last = self->parents[last])
        self->cycle[i] = last;
    self->length = self->graph->depths[entry] + (uint64_t)steps;
}

/* A cycle is best entered at its lowest node, so lower ones are left out. */
static void try_entry(finder *self, uint32_t entry) {
    const hs_graph *graph = self->graph;
    size_t head = 0, tail = 0;
    self->queue[tail++] = entry;
    for (size_t steps = 1; head < tail && graph->depths[entry] + steps < self->length; steps++) {
        for (size_t level_end = tail; head < level_end; head++) {
            uint32_t node = self->queue[head];
            for (uint64_t edge = graph->ends[node - 1]; edge < graph->ends[node]; edge++, self->spent++) {
                uint32_t next = graph->targets[edge];
                if (next == entry) {
                    keep_cycle(self, entry, node, steps);
                    return;
                }
                if (next < entry || next >= self->count || self->marks[next] == entry)
                    continue;
                self->marks[next] = entry;
                self->parents[next] = node;
                self->queue[tail++] = next;
            }
        }
    }
}

uint32_t *hs_lasso_find(const hs_graph *graph, uint64_t effort) {
    finder self = {.graph = graph, .count = arrlenu(graph->ends), .length = UINT64_MAX};
    uint32_t known = find_any_entry(&self);
    if (!known)
        return NULL;
    HS_AUTO_FREE uint32_t *memory = hs_alloc(3 * self.count, sizeof *memory);
    self.marks = memory;
    self.parents = memory + self.count;
    self.queue = memory + 2 * self.count;
    try_entry(&self, known);
    self.spent = 0;
    for (uint32_t entry = 1;
         entry < self.count && graph->depths[entry] + UINT64_C(1) < self.length && self.spent < effort;
         entry++)
        if (entry != known)
            try_entry(&self, entry);
    return self.cycle;
}
