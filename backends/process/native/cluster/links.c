/* SPDX-License-Identifier: Apache-2.0 */
/* Asks the episodes that are under way. */
#include "backends/process/native/cluster/links.h"

#include "backends/process/native/cluster/episode.h"
#include "backends/process/native/io/sockaddr.h"

enum {
    STRIKE_ODDS_LOG_MAX = 3
};

hs_machine *hs_machine_at(const struct in6_addr *ip) {
    if (!hs_ip_is_v4(ip) || hs_ip_is_any(ip))
        return NULL;
    HS_EACH_MACHINE(machine)
        if (machine->address == hs_ip_to_v4(ip))
            return machine;
    return NULL;
}

bool hs_link_is_open(const hs_machine *from, const hs_machine *to) {
    HS_EACH_EPISODE(episode)
        if (hs_episode_cuts(episode, from, to))
            return false;
    return !to->lacks_power;
}

static bool touches(const hs_episode *episode, hs_fault_kind kind, const hs_machine *from,
                    const hs_machine *to) {
    return episode->kind == kind && (episode->victim == from || episode->victim == to);
}

uint64_t hs_link_latency_ns(const hs_machine *from, const hs_machine *to, hs_rng *jitter) {
    uint64_t least_ns = hs_the_cluster()->latency_ns, delay_ns = 0;
    hs_rng steady = {hs_fold(hs_fold(hs_the_cluster()->data_seed, from->id), to->id)};
    HS_EACH_EPISODE(episode) {
        if (touches(episode, HS_FAULT_DELAY, from, to)) {
            hs_episode_takes_effect(episode);
            delay_ns = HS_MAX(delay_ns, (uint64_t)episode->amount);
        }
    }
    return least_ns + hs_rng_below(jitter ?: &steady, least_ns) + delay_ns;
}

bool hs_link_strikes(hs_fault_kind kind, const hs_machine *from, const hs_machine *to, uint64_t *ret_draw) {
    HS_EACH_EPISODE(episode) {
        if (!touches(episode, kind, from, to) ||
            hs_rng_below(&episode->rng, UINT64_C(2) << episode->seed % STRIKE_ODDS_LOG_MAX) > 0)
            continue;
        hs_episode_takes_effect(episode);
        *ret_draw = hs_rng_next(&episode->rng);
        return true;
    }
    return false;
}
