/* SPDX-License-Identifier: Apache-2.0 */
/* Each seed enables some kinds and wants some number of faults. The first of a kind falls evenly on the
 * offers that the default schedule had, and each later one mostly soon after, to catch a recovery. */
#include "backends/process/native/cluster/fault.h"

#include <stdio.h>
#include <unistd.h>

#include "backends/process/native/schedule/choose.h"
#include "backends/process/native/schedule/lore.h"
#include "backends/process/native/story/story.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    UNKNOWN_OFFERS = 32,
    PLAIN_AMOUNT_ODDS = 4,
};

/* Of one kind, to one machine. */
typedef struct hs_offers {
    uint64_t boot;
    uint64_t in_boot;
    uint64_t in_all;
    uint64_t until_taken; /* 0 if none will be */
    uint64_t amount;
    size_t step;
    hs_band *band;
} hs_offers;

typedef struct hs_injector {
    bool draws;
    hs_rng rng;
    uint64_t wanted;
    uint64_t taken;
    uint64_t fired[HS_FAULT_KIND_COUNT];
} hs_injector;

static hs_injector *injector(void) {
    return hs_the_world->injector;
}

static hs_offers *offers_of(hs_machine *machine, hs_fault_kind kind) {
    if (!machine->offers)
        machine->offers = hs_arena_alloc(HS_WORLD, HS_FAULT_KIND_COUNT * sizeof(hs_offers));
    return &machine->offers[kind];
}

static uint64_t below(uint64_t n) {
    return hs_rng_below(&injector()->rng, n);
}

static uint64_t draw_amount(void) {
    return below(PLAIN_AMOUNT_ODDS) == 0 ? 0 : hs_rng_next(&injector()->rng);
}

static uint64_t usual_offers(hs_fault_kind kind) {
    return hs_the_lore->fault_offers[kind] ?: UNKNOWN_OFFERS;
}

uint64_t hs_draw_scale(hs_rng *rng, uint64_t most) {
    most >>= hs_rng_below(rng, 64 - (uint64_t)__builtin_clzll(most | 1));
    return HS_MAX(1, most - hs_rng_below(rng, (most + 1) / 2));
}

uint64_t hs_faults_draw_kinds(uint64_t kinds, hs_rng *rng) {
    kinds &= HS_FAULT_BIT(HS_FAULT_LOST_WRITE) - 1;
    uint64_t enabled = 0;
    while (kinds && !enabled)
        enabled = kinds & hs_rng_next(rng);
    return enabled;
}

void hs_faults_begin(uint64_t seed, bool draws) {
    if (!hs_the_options.faults.kinds)
        return;
    hs_injector *self = hs_the_world->injector = HS_WORLD_NEW(hs_injector);
    *self = (hs_injector){.draws = draws, .rng.state = hs_fold(seed, HS_PLACE_OFFER)};
    if (hs_the_options.cluster || !draws)
        return;
    self->wanted = 1 + below(hs_the_options.faults.max_count);
    uint64_t enabled = hs_faults_draw_kinds(hs_the_options.faults.kinds, &self->rng);
    for (hs_fault_kind kind = 0; kind < HS_FAULT_KIND_COUNT; kind++) {
        /* A fault of another kind can lengthen the trial, as by a retry. */
        uint64_t further = enabled == HS_FAULT_BIT(kind) ? 0 : usual_offers(kind) / 4 + 2;
        if (enabled & HS_FAULT_BIT(kind))
            hs_fault_arm(hs_here(), kind, 1 + below(usual_offers(kind) + further), draw_amount(), 0);
    }
}

void hs_fault_arm(hs_machine *machine, hs_fault_kind kind, uint64_t offers, uint64_t amount, size_t step) {
    hs_offers *own = offers_of(machine, kind);
    own->until_taken = offers;
    own->amount = amount;
    own->step = step;
}

void hs_fault_hasten(hs_machine *machine, hs_fault_kind kind) {
    hs_offers *own = offers_of(machine, kind);
    own->until_taken = HS_MIN(own->until_taken, 1);
}

static bool is_due(hs_offers *own) {
    return own->until_taken > 0 && --own->until_taken == 0;
}

static bool choose(hs_machine *machine, hs_fault_kind kind, bool is_drawn, uint64_t *amount) {
    hs_offers *own = offers_of(machine, kind);
    hs_position at = {hs_fold(machine->id, own->boot), HS_PLACE_OFFER, hs_fault_id(kind), own->in_boot};
    if (!hs_choose_fault(&at, is_drawn, amount))
        return false;
    own->step = hs_story_fault(hs_fault_names[kind]);
    return true;
}

static bool offer_to_program(hs_machine *machine, hs_fault_kind kind, uint64_t *ret_amount) {
    hs_offers *own = offers_of(machine, kind);
    bool is_drawn = is_due(own) && injector()->taken < injector()->wanted;
    *ret_amount = own->amount;
    if (injector()->taken >= hs_the_options.faults.max_count || !choose(machine, kind, is_drawn, ret_amount))
        return false;
    injector()->taken++;
    if (is_drawn)
        hs_fault_arm(machine, kind, hs_draw_scale(&injector()->rng, usual_offers(kind)), draw_amount(),
                     own->step);
    return true;
}

bool hs_fault_offer(hs_machine *machine, hs_fault_kind kind, uint64_t *ret_amount) {
    bool is_aftermath = kind >= HS_FAULT_LOST_WRITE;
    if (!injector() ||
        (!is_aftermath && (!(machine->open_faults & HS_FAULT_BIT(kind)) || machine->is_stopping)))
        return false;
    hs_offers *own = offers_of(machine, kind);
    own->in_boot = own->boot == machine->boots ? own->in_boot + 1 : 1;
    own->boot = machine->boots;
    own->in_all++;
    if (is_aftermath) {
        *ret_amount = draw_amount();
        return choose(machine, kind, injector()->draws && below(2), ret_amount);
    }
    if (!hs_the_options.cluster)
        return offer_to_program(machine, kind, ret_amount);
    *ret_amount = own->amount;
    return is_due(own);
}

void hs_fault_count(hs_fault_kind kind) {
    injector()->fired[kind]++;
    hs_world_trace(hs_fault_id(kind));
}

void hs_fault_fired(hs_machine *machine, hs_fault_kind kind, const char *words) {
    hs_offers *own = offers_of(machine, kind == HS_FAULT_TORN_WRITE ? HS_FAULT_LOST_WRITE : kind);
    hs_fault_count(kind);
    hs_story_name_fault(own->step, machine, words);
    hs_chronicle_add(machine, "fault", true, words);
    if (!hs_the_options.cluster && (hs_the_options.flags & HS_TRIAL_STREAM)) {
        HS_AUTO_FREE char *shown = hs_text_line(words);
        dprintf(STDERR_FILENO, "hairspring: %s\n", shown);
    }
    hs_fault_over(machine, kind);
    hs_band *band = hs_chronicle_open(kind, words);
    hs_band_cover(band, machine);
    if (kind == HS_FAULT_DISK_FULL || kind == HS_FAULT_POWER_LOSS)
        hs_band_extend(own->band = band);
}

void hs_fault_fired_at_call(hs_fault_kind kind, const char *words) {
    hs_fault_fired(hs_here(), kind, words);
    hs_story_place_fault(offers_of(hs_here(), kind)->step);
}

void hs_fault_over(hs_machine *machine, hs_fault_kind kind) {
    hs_band_close(HS_TAKE(offers_of(machine, kind)->band));
}

void hs_faults_report_offers(uint64_t offers[HS_FAULT_KIND_COUNT]) {
    const hs_offers *own = TAILQ_FIRST(&hs_the_world->machines)->offers;
    for (hs_fault_kind kind = 0; own && kind < HS_FAULT_KIND_COUNT; kind++)
        offers[kind] = own[kind].in_all;
}

void hs_faults_report(hs_trial_facts *facts) {
    for (hs_fault_kind kind = 0; injector() && kind < HS_FAULT_KIND_COUNT; kind++)
        facts->faults[kind] = (uint16_t)HS_MIN(injector()->fired[kind], UINT16_MAX);
}
