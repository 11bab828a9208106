/* SPDX-License-Identifier: Apache-2.0 */
/* One run of one handler: it changes the actor in place, and leaves a list of what else it asked for. The
 * search and the real network both carry that out, which is why they run the same code. */
#pragma once

#include "backends/sim/actor/system.h"

typedef struct hs_offered {
    uint64_t key;
    int64_t value;
} hs_offered;

/* All that belongs to one actor. Its state, its saved data and its offers, by key, follow this header. */
typedef struct hs_local {
    uint32_t actor;
    uint32_t timers; /* a bit for each that is armed */
    uint32_t offer_count;
    bool is_down, has_saved, has_open_operation, unused;
} hs_local;

typedef struct hs_envelope {
    hs_actor_id from, to;
    uint8_t message[];
} hs_envelope;

typedef struct hs_client_event {
    uint32_t actor;
    uint16_t type; /* an hs_history_type */
    uint16_t is_pair;
    char function[24];
    int64_t key, values[2];
} hs_client_event;

typedef struct hs_turn {
    hs_actor actor; /* first, since handlers pass it back */
    const hs_actor_role *role;
    hs_local *local;
    hs_envelope **sent;      /* an array */
    hs_client_event *events; /* an array */
    uint32_t timers_set;     /* a bit for each that has a wait below */
    struct {
        uint32_t min_ms, max_ms;
    } waits[HS_ACTOR_TIMERS_MAX];
    bool has_called; /* any function of the header */
    bool has_saved;
} hs_turn;

/* An actor that has not started, with room for any offers. The caller frees it. */
hs_local *hs_local_new(hs_actor_id actor);
size_t hs_local_size(const hs_local *local);
void *hs_local_saved(const hs_local *local);
hs_offered *hs_local_offers(const hs_local *local);

static inline void *hs_local_state(const hs_local *local) {
    return (void *)(local + 1);
}

size_t hs_envelope_size(void);

/* local is from hs_local_new, and is borrowed. */
void hs_turn_init(hs_turn *turn, hs_local *local);
void hs_turn_done(hs_turn *turn);

void hs_turn_start(hs_turn *turn);
void hs_turn_receive(hs_turn *turn, const hs_envelope *envelope);
void hs_turn_timeout(hs_turn *turn, unsigned timer);
void hs_turn_choose(hs_turn *turn, size_t offer);
void hs_turn_crash(hs_turn *turn);
