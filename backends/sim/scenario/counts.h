/* SPDX-License-Identifier: Apache-2.0 */
/* What some executions came to. A trial's coverage is one of these. */
#pragma once

#include "protocol/base/value.h"

enum {
    HS_DISCARD_SITES_MAX = 16,
    HS_EDGE_SLOTS = 1 << 15,
};

typedef struct hs_discard_site {
    uint64_t line;
    uint64_t count;
    char file[120]; /* its end, if it is long */
    char example[200];
} hs_discard_site;

typedef struct hs_scene_counts {
    uint64_t executions; /* with those discarded and cut short */
    uint64_t discarded;
    uint64_t cut_short;
    uint64_t ticks_max;
    char limit[64]; /* that cut the first one short */
    uint64_t site_count;
    hs_discard_site sites[HS_DISCARD_SITES_MAX];
    uint64_t edges[HS_EDGE_SLOTS / 64]; /* a bit for each slot that was hit */
} hs_scene_counts;

void hs_scene_counts_discard(hs_scene_counts *counts, const char *file, uint64_t line, const char *example);

/* Adds the bytes of another one, which are untrusted. */
void hs_scene_counts_merge(hs_scene_counts *counts, const uint8_t *bytes, size_t size);

uint64_t hs_scene_counts_edges(const hs_scene_counts *counts);

/* Sets executions, discarded, discards and cut_short. */
void hs_scene_counts_report(const hs_scene_counts *counts, json_object *outcome);
