/* SPDX-License-Identifier: Apache-2.0 */
/* A fault is recorded only if the limits allow it when its time comes. */
#include "backends/process/native/cluster/timetable.h"

#include "backends/process/native/cluster/episode.h"
#include "backends/process/native/cluster/fault.h"
#include "backends/process/native/cluster/strike.h"
#include "backends/process/native/kernel/timer.h"
#include "backends/process/native/schedule/choose.h"
#include "backends/process/native/schedule/script.h"

#define UDP_KINDS                                                                                            \
    (HS_FAULT_BIT(HS_FAULT_DROP) | HS_FAULT_BIT(HS_FAULT_DUPLICATE) | HS_FAULT_BIT(HS_FAULT_REORDER))

enum {
    MS_PER_SECOND = 1000,
    SHORT_ODDS = 3,
};

static uint64_t length_ms_max(void) {
    return HS_MAX(1, (uint64_t)(hs_the_options.faults.max_secs * MS_PER_SECOND));
}

static void begin(hs_timer *timer) {
    hs_cluster_state *cluster = hs_the_cluster();
    hs_episode *episode = HS_CONTAINER(timer, hs_episode, timer);
    TAILQ_REMOVE(&cluster->planned, episode, link);
    if (cluster->episodes_begun == hs_the_options.faults.max_count || !hs_episode_prepare(episode))
        return;
    cluster->episodes_begun++;
    hs_position at = {episode->length_ms, HS_PLACE_TIME, hs_fault_id(episode->kind), episode->start_ms};
    (void)hs_choose_fault(&at, true, &episode->seed);
    hs_episode_begin(episode);
}

/* No two start together, so their order in a script does not matter. */
static void plan(hs_fault_kind kind, uint64_t start_ms, uint64_t length_ms, uint64_t seed) {
    hs_episode *episode;
    TAILQ_FOREACH(episode, &hs_the_cluster()->planned, link)
        if (episode->start_ms == start_ms)
            return;
    episode = HS_WORLD_NEW(hs_episode);
    *episode = (hs_episode){
        .kind = kind, .start_ms = start_ms, .length_ms = length_ms, .seed = seed, .timer.fire = begin};
    TAILQ_INSERT_TAIL(&hs_the_cluster()->planned, episode, link);
    hs_timer_start_after(&episode->timer, start_ms * HS_NS_PER_MS);
}

static void follow_script(uint64_t duration_ms) {
    size_t count;
    const hs_script_line *lines = hs_script_lines(&count);
    for (hs_fault_kind kind = 0; kind < HS_FAULT_LOST_WRITE; kind++) {
        uint64_t id = hs_fault_id(kind), planned = 0;
        for (size_t i = 0; i < count && planned < HS_FAULTS_MAX; i++) {
            const hs_position *at = &lines[i].at;
            if (at->place != HS_PLACE_TIME || at->site_id != id || at->visit >= duration_ms ||
                at->thread_id > length_ms_max())
                continue;
            plan(kind, at->visit, at->thread_id, lines[i].operand);
            planned++;
        }
    }
}

static hs_fault_kind draw_kind(uint64_t kinds, hs_rng *rng) {
    for (uint64_t skipped = hs_rng_below(rng, (uint64_t)__builtin_popcountll(kinds)); skipped > 0; skipped--)
        kinds &= kinds - 1;
    return (hs_fault_kind)__builtin_ctzll(kinds);
}

/* Faults for UDP are left out where nobody serves it, unless they are all that there is. */
static void draw(uint64_t duration_ms) {
    hs_rng rng = {hs_fold(hs_the_cluster()->seed, HS_PLACE_TIME)};
    uint64_t kinds = hs_the_options.faults.kinds;
    if (!hs_the_cluster()->may_serve_udp && (kinds & ~UDP_KINDS))
        kinds &= ~UDP_KINDS;
    kinds = hs_faults_draw_kinds(kinds, &rng);
    for (uint64_t left = kinds ? 1 + hs_rng_below(&rng, hs_the_options.faults.max_count) : 0; left > 0;
         left--) {
        hs_fault_kind kind = draw_kind(kinds, &rng);
        uint64_t start_ms = hs_rng_below(&rng, duration_ms);
        uint64_t length_ms = hs_rng_below(&rng, SHORT_ODDS) == 0 ? hs_draw_scale(&rng, length_ms_max())
                                                                 : 1 + hs_rng_below(&rng, length_ms_max());
        plan(kind, start_ms, length_ms, hs_rng_next(&rng));
    }
}

void hs_timetable_begin(uint64_t duration_ns) {
    (hs_the_cluster()->draws ? draw : follow_script)(duration_ns / HS_NS_PER_MS);
}

void hs_timetable_end(void) {
    hs_episode *episode;
    TAILQ_FOREACH(episode, &hs_the_cluster()->planned, link)
        hs_timer_stop(&episode->timer);
    while ((episode = TAILQ_FIRST(&hs_the_cluster()->under_way)))
        hs_episode_end(episode);
}
