/* SPDX-License-Identifier: Apache-2.0 */
/* Which machines a fault concerns. */
#include "backends/process/native/cluster/episode.h"

#include "backends/process/native/cluster/fault.h"

hs_side hs_episode_side(const hs_episode *self, const hs_machine *machine) {
    if (machine == self->victim || machine == self->opponent)
        return machine == self->victim ? HS_NEAR_SIDE : HS_FAR_SIDE;
    if (machine->role != HS_MACHINE_NODE && (machine->role != HS_MACHINE_CLIENT || !self->splits_clients))
        return HS_BOTH_SIDES;
    if (self->kind == HS_FAULT_ISOLATION)
        return HS_FAR_SIDE;
    if (machine->role == HS_MACHINE_NODE && !machine->open_faults)
        return HS_BOTH_SIDES;
    return hs_fold(self->seed, machine->id) % 2 ? HS_NEAR_SIDE : HS_FAR_SIDE;
}

bool hs_episode_cuts(const hs_episode *episode, const hs_machine *from, const hs_machine *to) {
    if (!hs_fault_is_cut(episode->kind))
        return false;
    hs_side from_side = hs_episode_side(episode, from), to_side = hs_episode_side(episode, to);
    return (from_side == HS_NEAR_SIDE && to_side == HS_FAR_SIDE) ||
           (from_side == HS_FAR_SIDE && to_side == HS_NEAR_SIDE &&
            episode->kind != HS_FAULT_ONE_WAY_PARTITION);
}

bool hs_episodes_hold_down(const hs_machine *machine) {
    HS_EACH_EPISODE(episode)
        if (episode->victim == machine && hs_fault_stops(episode->kind))
            return true;
    return false;
}

const hs_machine *hs_episode_subject(const hs_episode *self) {
    return hs_fault_is_cut(self->kind) && self->kind != HS_FAULT_ISOLATION ? NULL : self->victim;
}

void hs_episode_takes_effect(hs_episode *episode) {
    if (episode->has_effect)
        return;
    episode->has_effect = true;
    hs_fault_count(episode->kind);
    hs_chronicle_add(hs_episode_subject(episode), "fault", true, episode->label);
    episode->band = hs_chronicle_open(episode->kind, episode->label);
    hs_band_extend(episode->band);
    HS_EACH_MACHINE(machine)
        if (machine == episode->victim ||
            (hs_fault_is_cut(episode->kind) && hs_episode_side(episode, machine) == HS_NEAR_SIDE))
            hs_band_cover(episode->band, machine);
}
