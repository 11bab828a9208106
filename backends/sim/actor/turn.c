/* SPDX-License-Identifier: Apache-2.0 */
/* Calls handlers, and is what they call. */
#include "backends/sim/actor/turn.h"

#include <inttypes.h>
#include <stdalign.h>
#include <string.h>

#include "protocol/base/containers.h"

#define REFUSE(turn, format, ...)                                                                            \
    hs_system_abort("%s %" PRIu32 " " format, (turn)->role->name, (turn)->local->actor, ##__VA_ARGS__)

static size_t aligned(size_t size) {
    return (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
}

static size_t fixed_size(const hs_actor_role *role) {
    return sizeof(hs_local) + aligned(role->state_size) + aligned(role->saved_size);
}

hs_local *hs_local_new(hs_actor_id actor) {
    hs_local *local =
        hs_alloc(1, fixed_size(hs_system.roles[actor]) + HS_ACTOR_CHOICES_MAX * sizeof(hs_offered));
    local->actor = (uint32_t)actor;
    return local;
}

size_t hs_local_size(const hs_local *local) {
    return fixed_size(hs_system.roles[local->actor]) + local->offer_count * sizeof(hs_offered);
}

void *hs_local_saved(const hs_local *local) {
    return (char *)hs_local_state(local) + aligned(hs_system.roles[local->actor]->state_size);
}

hs_offered *hs_local_offers(const hs_local *local) {
    return (hs_offered *)((char *)local + fixed_size(hs_system.roles[local->actor]));
}

size_t hs_envelope_size(void) {
    return sizeof(hs_envelope) + hs_system.declared.message_size;
}

void hs_turn_init(hs_turn *turn, hs_local *local) {
    *turn = (hs_turn){
        .actor = {local->actor, hs_local_state(local), local->has_saved ? hs_local_saved(local) : NULL},
        .role = hs_system.roles[local->actor],
        .local = local,
    };
}

void hs_turn_done(hs_turn *turn) {
    HS_FOREACH(envelope, turn->sent)
        free(*envelope);
    arrfree(turn->sent);
    arrfree(turn->events);
}

static void withdraw(hs_local *local, uint64_t key) {
    hs_offered *offers = hs_local_offers(local);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < local->offer_count; i++)
        if (offers[i].key != key)
            offers[kept++] = offers[i];
    local->offer_count = kept;
}

void hs_turn_start(hs_turn *turn) {
    turn->local->is_down = false;
    memset(turn->actor.state, 0, turn->role->state_size);
    if (turn->role->start)
        turn->role->start(&turn->actor);
}

void hs_turn_receive(hs_turn *turn, const hs_envelope *envelope) {
    if (turn->role->receive)
        turn->role->receive(&turn->actor, envelope->from, envelope->message);
}

void hs_turn_timeout(hs_turn *turn, unsigned timer) {
    turn->local->timers &= ~(UINT32_C(1) << timer);
    turn->role->timeout(&turn->actor, timer);
}

void hs_turn_choose(hs_turn *turn, size_t offer) {
    hs_offered chosen = hs_local_offers(turn->local)[offer];
    withdraw(turn->local, chosen.key);
    turn->role->chosen(&turn->actor, (unsigned)chosen.key, chosen.value);
}

void hs_turn_crash(hs_turn *turn) {
    turn->local->is_down = true;
    turn->local->timers = turn->local->offer_count = 0;
    if (turn->local->has_open_operation)
        hs_actor_info(&turn->actor);
}

static hs_turn *called_by(hs_actor *self) {
    hs_turn *turn = (hs_turn *)self;
    turn->has_called = true;
    return turn;
}

void hs_actor_send(hs_actor *self, hs_actor_id to, const void *message) {
    hs_turn *turn = called_by(self);
    if (to >= hs_system.count && !hs_system.is_spawned)
        REFUSE(turn, "sends to actor %" PRIu64 ", and the last is %zu", to, hs_system.count - 1);
    hs_envelope *envelope = hs_alloc(1, hs_envelope_size());
    envelope->from = turn->local->actor;
    envelope->to = to;
    memcpy(envelope->message, message, hs_system.declared.message_size);
    arrput(turn->sent, envelope);
}

static uint32_t timer_bit(const hs_turn *turn, unsigned timer) {
    if (timer >= HS_ACTOR_TIMERS_MAX)
        REFUSE(turn, "names timer %u, and the last is %d", timer, HS_ACTOR_TIMERS_MAX - 1);
    return UINT32_C(1) << timer;
}

void hs_actor_set_timer(hs_actor *self, unsigned timer, uint32_t min_ms, uint32_t max_ms) {
    hs_turn *turn = called_by(self);
    if (!turn->role->timeout)
        REFUSE(turn, "sets a timer, but its role has no timeout handler");
    if (min_ms > max_ms)
        REFUSE(turn, "sets a timer whose min_ms is above its max_ms");
    turn->local->timers |= timer_bit(turn, timer);
    turn->timers_set |= timer_bit(turn, timer);
    turn->waits[timer].min_ms = min_ms;
    turn->waits[timer].max_ms = max_ms;
}

void hs_actor_cancel_timer(hs_actor *self, unsigned timer) {
    hs_turn *turn = called_by(self);
    turn->local->timers &= ~timer_bit(turn, timer);
}

void hs_actor_save(hs_actor *self, const void *data) {
    hs_turn *turn = called_by(self);
    if (turn->role->saved_size == 0)
        REFUSE(turn, "saves, but its role has no saved_size");
    self->saved = memmove(hs_local_saved(turn->local), data, turn->role->saved_size);
    turn->has_saved = turn->local->has_saved = true;
}

/* A value that is on offer twice would be two actions with one id. */
static void offer(hs_turn *turn, hs_offered item) {
    hs_offered *offers = hs_local_offers(turn->local);
    uint32_t at = 0;
    for (; at < turn->local->offer_count && offers[at].key <= item.key; at++)
        if (offers[at].key == item.key && offers[at].value == item.value)
            return;
    if (turn->local->offer_count == HS_ACTOR_CHOICES_MAX)
        REFUSE(turn, "has over %d values to choose from", HS_ACTOR_CHOICES_MAX);
    memmove(&offers[at + 1], &offers[at], (turn->local->offer_count++ - at) * sizeof item);
    offers[at] = item;
}

void hs_actor_choose(hs_actor *self, unsigned key, const int64_t *values, size_t count) {
    hs_turn *turn = called_by(self);
    if (!turn->role->chosen)
        REFUSE(turn, "asks for a choice, but its role has no chosen handler");
    withdraw(turn->local, key);
    for (size_t i = 0; i < count; i++)
        offer(turn, (hs_offered){key, values[i]});
}

static void record(hs_turn *turn, hs_client_event event) {
    bool opens = event.type == HS_HISTORY_INVOKE;
    if (opens && turn->local->has_open_operation)
        REFUSE(turn, "invokes %s while an operation is open", event.function);
    if (!opens && !turn->local->has_open_operation)
        REFUSE(turn, "completes an operation that it did not invoke");
    turn->local->has_open_operation = opens;
    event.actor = turn->local->actor;
    arrput(turn->events, event);
}

static void invoke(hs_turn *turn, const char *function, hs_client_event event) {
    if (strlen(function) >= sizeof event.function)
        REFUSE(turn, "invokes a function whose name is over %zu bytes", sizeof event.function - 1);
    memcpy(event.function, function, strlen(function) + 1);
    record(turn, event);
}

void hs_actor_invoke(hs_actor *self, const char *function, int64_t key, int64_t argument) {
    invoke(called_by(self), function, (hs_client_event){.key = key, .values = {argument}});
}

void hs_actor_invoke_pair(hs_actor *self, const char *function, int64_t key, int64_t first, int64_t second) {
    invoke(called_by(self), function,
           (hs_client_event){.is_pair = true, .key = key, .values = {first, second}});
}

static void complete(hs_actor *self, hs_history_type type, int64_t result) {
    record(called_by(self), (hs_client_event){.type = type, .key = HS_ACTOR_NIL, .values = {result}});
}

void hs_actor_ok(hs_actor *self, int64_t result) {
    complete(self, HS_HISTORY_OK, result);
}

void hs_actor_fail(hs_actor *self) {
    complete(self, HS_HISTORY_FAIL, HS_ACTOR_NIL);
}

void hs_actor_info(hs_actor *self) {
    complete(self, HS_HISTORY_INFO, HS_ACTOR_NIL);
}
