/* SPDX-License-Identifier: Apache-2.0 */
/* Like the script, the lore does not change during a trial, so host processes simply inherit it. */
#include "backends/process/native/schedule/lore.h"

#include "backends/process/native/cpu/sites.h"
#include "protocol/base/containers.h"

enum {
    CALL_SHARE_DIVISOR = 4
};

static const hs_lore nothing;
const hs_lore *hs_the_lore = &nothing;

static struct {
    uint64_t version;
    uint64_t *weight_ends; /* running sums */
    uint64_t *call_weight_ends;
    uint64_t visits;
    uint64_t visitors;
} digest;

void hs_lore_adopt(const void *knowledge, size_t size, uint64_t version, uint64_t start) {
    const hs_lore *lores = knowledge, *chosen = &nothing;
    for (size_t i = 0; i < size / sizeof *lores; i++)
        if (lores[i].start == start)
            chosen = &lores[i];
    if (version != 0 && version == digest.version && chosen == hs_the_lore)
        return;

    hs_the_lore = chosen;
    digest.version = version;
    digest.visits = digest.visitors = 0;
    HS_CLEAR(digest.weight_ends);
    HS_CLEAR(digest.call_weight_ends);
    hs_sites_watch_none();
    uint64_t weights = 0, call_weights = 0;
    for (const hs_known_site *site = chosen->sites; site < chosen->sites + chosen->site_count; site++) {
        arrput(digest.weight_ends, weights += site->weight);
        arrput(digest.call_weight_ends, call_weights += site->is_call ? site->weight : 0);
        digest.visits += (uint64_t)site->visits * site->threads;
        digest.visitors += site->threads;
        hs_sites_watch(site->id);
    }
}

const hs_known_site *hs_lore_find(uint64_t site_id) {
    size_t index = hs_lore_search(hs_the_lore, site_id);
    bool found = index < hs_the_lore->site_count && hs_the_lore->sites[index].id == site_id;
    return found ? &hs_the_lore->sites[index] : NULL;
}

/* A runtime has thousands of shared accesses and a few dozen system calls, which would be lost among them. */
const hs_known_site *hs_lore_draw(hs_rng *rng) {
    uint64_t *ends = digest.weight_ends, calls = arrlast(digest.call_weight_ends);
    if (calls > 0 && calls * CALL_SHARE_DIVISOR < arrlast(ends) && hs_rng_below(rng, CALL_SHARE_DIVISOR) == 0)
        ends = digest.call_weight_ends;
    uint64_t ticket = hs_rng_below(rng, arrlast(ends));
    return &hs_the_lore->sites[HS_FIRST_INDEX(i, hs_the_lore->site_count, ends[i] > ticket)];
}

uint64_t hs_lore_visits(void) {
    return digest.visits;
}

uint64_t hs_lore_visitors(void) {
    return digest.visitors;
}
