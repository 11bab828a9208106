/* SPDX-License-Identifier: Apache-2.0 */
/* Adds up executions, and discards by their line. */
#include "backends/sim/scenario/counts.h"

#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

static void add_to_site(hs_scene_counts *counts, const char *file, uint64_t line, const char *example,
                        uint64_t count) {
    hs_discard_site *site = counts->sites, *end = counts->sites + counts->site_count;
    file += strlen(file) - HS_MIN(strlen(file), sizeof site->file - 1);
    while (site < end && !(site->line == line && hs_text_is(site->file, file)))
        site++;
    if (site == counts->sites + HS_DISCARD_SITES_MAX)
        return;
    if (site == end) {
        counts->site_count++;
        site->line = line;
        hs_text_copy(site->file, sizeof site->file, file);
        hs_text_copy(site->example, sizeof site->example, example);
    }
    site->count += count;
}

void hs_scene_counts_discard(hs_scene_counts *counts, const char *file, uint64_t line, const char *example) {
    counts->discarded++;
    add_to_site(counts, file, line, example, 1);
}

#define CLEAN(field) hs_text_clean(field, strnlen(field, sizeof(field)), HS_TEXT_LINE)

void hs_scene_counts_merge(hs_scene_counts *counts, const uint8_t *bytes, size_t size) {
    hs_scene_counts more;
    if (size != sizeof more)
        return;
    memcpy(&more, bytes, size);
    if (counts->cut_short == 0) {
        HS_AUTO_FREE char *limit = CLEAN(more.limit);
        hs_text_copy(counts->limit, sizeof counts->limit, limit);
    }
    counts->executions += more.executions;
    counts->discarded += more.discarded;
    counts->cut_short += more.cut_short;
    counts->ticks_max = HS_MAX(counts->ticks_max, more.ticks_max);
    for (size_t i = 0; i < HS_MIN(more.site_count, HS_DISCARD_SITES_MAX); i++) {
        HS_AUTO_FREE char *file = CLEAN(more.sites[i].file);
        HS_AUTO_FREE char *example = CLEAN(more.sites[i].example);
        add_to_site(counts, file, more.sites[i].line, example, more.sites[i].count);
    }
    for (size_t i = 0; i < HS_COUNT(more.edges); i++)
        counts->edges[i] |= more.edges[i];
}

uint64_t hs_scene_counts_edges(const hs_scene_counts *counts) {
    uint64_t edges = 0;
    for (size_t i = 0; i < HS_COUNT(counts->edges); i++)
        edges += (uint64_t)__builtin_popcountll(counts->edges[i]);
    return edges;
}

void hs_scene_counts_report(const hs_scene_counts *counts, json_object *outcome) {
    hs_set_u64(outcome, "executions", counts->executions);
    hs_set_u64(outcome, "discarded", counts->discarded);
    hs_set_u64(outcome, "cut_short", counts->cut_short);
    json_object *rows = hs_set(outcome, "discards", hs_new_array());
    for (size_t i = 0; i < counts->site_count; i++) {
        json_object *row = hs_push(rows, hs_new_object());
        hs_set_text(row, "file", counts->sites[i].file);
        hs_set_u64(row, "line", counts->sites[i].line);
        hs_set_u64(row, "count", counts->sites[i].count);
        hs_set_text(row, "example", counts->sites[i].example);
    }
}
