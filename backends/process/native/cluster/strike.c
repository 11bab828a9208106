/* SPDX-License-Identifier: Apache-2.0 */
/* What each kind of fault does as it begins and ends. links.c has what it does to packets meanwhile. */
#include "backends/process/native/cluster/strike.h"

#include <inttypes.h>

#include "backends/process/native/cluster/boot.h"
#include "backends/process/native/cluster/fault.h"
#include "backends/process/native/cluster/power.h"
#include "backends/process/native/files/disk.h"
#include "backends/process/native/io/tcp.h"
#include "backends/process/native/kernel/timer.h"
#include "backends/process/native/story/story.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

/* A sync takes no time, so the power must be cut at a call in order to catch unsynced writes. This is how
 * long it waits for one, out of its own length. */
#define AMBUSH_NS_MAX (200 * HS_NS_PER_MS)

enum {
    AMBUSH_OFFERS_MAX = 16,
    PPM_PER_PERCENT = 10000,
    NAMES_SHOWN_MAX = 8,
};

static const hs_faults *limits(void) {
    return &hs_the_options.faults;
}

static bool is_of_disk(hs_fault_kind kind) {
    return kind == HS_FAULT_IO_ERROR || kind == HS_FAULT_DISK_FULL;
}

/* A node may give up over its disk. */
static bool takes_down(hs_fault_kind kind) {
    return hs_fault_stops(kind) || is_of_disk(kind) || kind == HS_FAULT_PAUSE;
}

static bool is_down(const hs_machine *node) {
    HS_EACH_EPISODE(episode)
        if (episode->victim == node && takes_down(episode->kind))
            return true;
    return node->process_count == 0 || node->is_stopping;
}

static hs_machine *draw_node(hs_episode *self) {
    hs_machine *drawn = NULL;
    uint64_t seen = 0;
    HS_EACH_MACHINE(machine)
        if ((machine->open_faults & HS_FAULT_BIT(self->kind)) && machine != self->victim &&
            hs_rng_below(&self->rng, ++seen) == 0)
            drawn = machine;
    return drawn;
}

static bool prepare_cut(hs_episode *self) {
    bool may_split = hs_rng_below(&self->rng, 2);
    self->splits_clients = limits()->partition_clients == HS_CLIENTS_ON_ONE_SIDE ||
                           (limits()->partition_clients == HS_CLIENTS_EITHER && may_split);
    self->opponent = self->kind == HS_FAULT_ISOLATION ? NULL : draw_node(self);
    HS_EACH_MACHINE(machine)
        if (hs_episode_side(self, machine) == HS_FAR_SIDE)
            return true;
    return false;
}

/* A node whose disk has given an error may give up at any time, long after that fault has ended. */
static bool may_go_down(const hs_machine *victim) {
    uint64_t down = 0;
    HS_EACH_MACHINE(machine)
        down += machine->role == HS_MACHINE_NODE && machine != victim &&
                (is_down(machine) || hs_disk_has_failed(machine));
    return down < limits()->max_down && !is_down(victim);
}

static int64_t draw_signed(hs_episode *self, uint64_t size) {
    return hs_rng_below(&self->rng, 2) ? (int64_t)size : -(int64_t)size;
}

static int64_t draw_amount(hs_episode *self) {
    switch (self->kind) {
    case HS_FAULT_DELAY:
        return (int64_t)(hs_draw_scale(&self->rng, limits()->max_delay_ms) * HS_NS_PER_MS);
    case HS_FAULT_CLOCK_SKEW:
        return draw_signed(
            self, 1 + hs_rng_below(&self->rng, (uint64_t)(limits()->max_skew_percent * PPM_PER_PERCENT)));
    case HS_FAULT_CLOCK_JUMP:
        return draw_signed(self, hs_draw_scale(&self->rng, (uint64_t)(limits()->max_jump_secs * 1000)) *
                                     HS_NS_PER_MS);
    default:
        return 0;
    }
}

bool hs_episode_prepare(hs_episode *episode) {
    episode->rng.state = episode->seed;
    episode->victim = draw_node(episode);
    if (!episode->victim)
        return false;
    if (hs_fault_is_cut(episode->kind))
        return prepare_cut(episode);
    if (takes_down(episode->kind))
        return may_go_down(episode->victim);
    if (episode->kind == HS_FAULT_RESET)
        return hs_tcp_is_connected(episode->victim);
    HS_EACH_EPISODE(other)
        if (other->kind == episode->kind && other->victim == episode->victim)
            return false;
    episode->amount = draw_amount(episode);
    return true;
}

static char *name_side(const hs_episode *self, hs_side wanted) {
    HS_AUTO_ARRAY char **names = NULL;
    size_t count = 0;
    HS_EACH_MACHINE(machine)
        if (hs_episode_side(self, machine) == wanted && count++ < NAMES_SHOWN_MAX)
            arrput(names, (char *)machine->name);
    HS_AUTO_FREE char *list = hs_text_join(names, ", ");
    return count > NAMES_SHOWN_MAX ? hs_format("%s and %zu more", list, count - NAMES_SHOWN_MAX)
                                   : HS_TAKE(list);
}

static char *describe_cut(const hs_episode *self) {
    HS_AUTO_FREE char *near = name_side(self, HS_NEAR_SIDE), *far = name_side(self, HS_FAR_SIDE);
    if (self->kind == HS_FAULT_ISOLATION)
        return hs_format("is cut off from %s", far);
    return hs_format(self->kind == HS_FAULT_PARTITION ? "a partition separates %s from %s"
                                                      : "nothing gets from %s to %s, only back",
                     near, far);
}

static char *describe(const hs_episode *self) {
    static const char *const deeds[HS_FAULT_KIND_COUNT] = {
        [HS_FAULT_SHORT_READ] = "has its TCP bytes arrive in pieces",
        [HS_FAULT_DROP] = "loses UDP packets",
        [HS_FAULT_DUPLICATE] = "has UDP packets duplicated",
        [HS_FAULT_REORDER] = "has UDP packets overtaken",
        [HS_FAULT_KILL] = "is killed",
        [HS_FAULT_PAUSE] = "is paused",
        [HS_FAULT_POWER_LOSS] = "loses power",
        [HS_FAULT_IO_ERROR] = "has a disk that is about to fail",
        [HS_FAULT_DISK_FULL] = "has a disk that is about to fill up",
    };
    double amount = (double)self->amount;
    if (hs_fault_is_cut(self->kind))
        return describe_cut(self);
    if (self->kind == HS_FAULT_DELAY)
        return hs_format("has its packets delayed by %.0f ms", amount / HS_NS_PER_MS);
    if (self->kind == HS_FAULT_CLOCK_SKEW)
        return hs_format("has its clocks run %.3g%% %s", __builtin_fabs(amount) / PPM_PER_PERCENT,
                         amount > 0 ? "fast" : "slow");
    if (self->kind == HS_FAULT_CLOCK_JUMP)
        return hs_format("has its date set %.3f s %s", __builtin_fabs(amount) / HS_NS_PER_SECOND,
                         amount > 0 ? "forward" : "back");
    return hs_strdup(deeds[self->kind] ?: "");
}

static void end_in_time(hs_timer *timer) {
    hs_episode_end(HS_CONTAINER(timer, hs_episode, timer));
}

static void last(hs_episode *self, uint64_t spent_ns) {
    self->timer.fire = end_in_time;
    hs_timer_start_after(&self->timer, self->length_ms * HS_NS_PER_MS - spent_ns);
}

static uint64_t ambush_ns(const hs_episode *self) {
    return HS_MIN(AMBUSH_NS_MAX, self->length_ms * HS_NS_PER_MS / 2);
}

static void cut_power(hs_timer *timer) {
    hs_episode *self = HS_CONTAINER(timer, hs_episode, timer);
    last(self, ambush_ns(self));
    if (self->victim->lacks_power)
        return;
    hs_fault_arm(self->victim, self->kind, 0, 0, self->step);
    hs_episode_takes_effect(self);
    hs_machine_lose_power(self->victim);
}

static void lie_in_wait(hs_episode *self) {
    uint64_t offers = hs_draw_scale(&self->rng, AMBUSH_OFFERS_MAX);
    hs_fault_arm(self->victim, self->kind, offers, hs_rng_next(&self->rng), self->step);
    if (self->kind != HS_FAULT_POWER_LOSS)
        return;
    self->timer.fire = cut_power;
    hs_timer_start_after(&self->timer, ambush_ns(self));
}

static void strike(hs_episode *self) {
    if (self->kind >= HS_FAULT_POWER_LOSS)
        lie_in_wait(self);
    if (hs_fault_is_cut(self->kind) || self->kind == HS_FAULT_RESET ||
        (self->kind >= HS_FAULT_KILL && self->kind < HS_FAULT_POWER_LOSS))
        hs_episode_takes_effect(self);
    if (self->kind == HS_FAULT_RESET)
        hs_episode_end(self);
    else if (self->kind == HS_FAULT_KILL)
        hs_machine_kill(self->victim);
    else if (self->kind == HS_FAULT_PAUSE)
        hs_machine_pause(self->victim);
    else if (self->kind == HS_FAULT_CLOCK_SKEW)
        hs_clock_skew(self->victim, self->amount);
    else if (self->kind == HS_FAULT_CLOCK_JUMP)
        hs_clock_jump(self->victim, self->amount);
}

static char *reset_connections(hs_episode *self) {
    size_t count = hs_tcp_reset_some(self->victim, &self->rng);
    return hs_format("has %zu connection%s reset", count, hs_plural(count));
}

void hs_episode_begin(hs_episode *episode) {
    TAILQ_INSERT_TAIL(&hs_the_cluster()->under_way, episode, link);
    HS_AUTO_FREE char *label =
        episode->kind == HS_FAULT_RESET ? reset_connections(episode) : describe(episode);
    episode->label = hs_arena_strdup(HS_WORLD, label);
    episode->step = hs_story_fault(label);
    hs_story_name_fault(episode->step, hs_episode_subject(episode), label);
    last(episode, 0);
    strike(episode);
}

static const char *describe_end(const hs_episode *self) {
    if (hs_fault_is_cut(self->kind))
        return self->kind == HS_FAULT_ISOLATION ? "is back on the network" : "the partition heals";
    switch (self->kind) {
    case HS_FAULT_PAUSE:
        return "is resumed";
    case HS_FAULT_CLOCK_SKEW:
        return "has its clocks run true again";
    case HS_FAULT_CLOCK_JUMP:
        return "has its date put right";
    default:
        return self->kind < HS_FAULT_KILL && self->kind != HS_FAULT_RESET ? "has a sound network again"
                                                                          : NULL;
    }
}

void hs_episode_end(hs_episode *episode) {
    hs_machine *victim = episode->victim;
    TAILQ_REMOVE(&hs_the_cluster()->under_way, episode, link);
    hs_timer_stop(&episode->timer);
    hs_band_close(episode->band);
    if (episode->has_effect && describe_end(episode))
        hs_chronicle_add(hs_episode_subject(episode), "fault", true, describe_end(episode));
    if (episode->kind >= HS_FAULT_POWER_LOSS)
        hs_fault_arm(victim, episode->kind, 0, 0, episode->step);
    if (hs_fault_stops(episode->kind))
        hs_cluster_restart(victim);
    else if (episode->kind == HS_FAULT_DISK_FULL)
        hs_disk_make_room(victim);
    else if (episode->kind == HS_FAULT_PAUSE)
        hs_machine_resume(victim);
    else if (episode->kind == HS_FAULT_CLOCK_SKEW)
        hs_clock_skew(victim, -episode->amount);
    else if (episode->kind == HS_FAULT_CLOCK_JUMP)
        hs_clock_jump(victim, -episode->amount);
}
