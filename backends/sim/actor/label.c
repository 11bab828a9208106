/* SPDX-License-Identifier: Apache-2.0 */
/* A move's label starts with the actor that makes it, since the first number picks its lane in a picture. */
#include "backends/sim/actor/label.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "backends/sim/actor/world.h"

enum {
    BYTES_SHOWN = 16
};

HS_PRINTF(2, 3) static void add(hs_words *words, const char *format, ...) {
    size_t length = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + length, sizeof words->text - length, format, arguments);
    va_end(arguments);
}

static hs_words words_for(void (*label)(const void *, char *, size_t), const uint8_t *bytes, size_t size) {
    hs_words words = {""};
    if (label) {
        label(bytes, words.text, sizeof words.text);
        words.text[sizeof words.text - 1] = '\0';
        return words;
    }
    for (size_t i = 0; i < HS_MIN(size, BYTES_SHOWN); i++)
        add(&words, "%s%02x", i > 0 && i % 4 == 0 ? " " : "", bytes[i]);
    if (size > BYTES_SHOWN)
        add(&words, " ...");
    return words;
}

hs_words hs_words_for_actor(hs_actor_id actor) {
    hs_words words = {""};
    add(&words, "%s %" PRIu64, hs_system.roles[actor]->name, actor);
    return words;
}

hs_words hs_words_for_state(const hs_local *local) {
    const hs_actor_role *role = hs_system.roles[local->actor];
    return words_for(role->state_label, hs_local_state(local), role->state_size);
}

hs_words hs_words_for_message(const hs_envelope *envelope) {
    return words_for(hs_system.declared.message_label, envelope->message, hs_system.declared.message_size);
}

hs_words hs_words_for_timer(unsigned timer) {
    hs_words words = {""};
    if (hs_system.declared.timer_names[timer])
        add(&words, "%s", hs_system.declared.timer_names[timer]);
    else
        add(&words, "timer %u", timer);
    return words;
}

static void add_value(hs_words *words, const char *before, int64_t value) {
    if (value == HS_ACTOR_NIL)
        add(words, "%snil", before);
    else
        add(words, "%s%" PRId64, before, value);
}

hs_words hs_words_for_event(const hs_client_event *event) {
    static const char *const types[] = {"invoke ", "ok", "fail", "info"};
    hs_words words = {""};
    add(&words, "%s%s", types[event->type], event->function);
    if (event->key != HS_ACTOR_NIL)
        add_value(&words, " key ", event->key);
    if (event->is_pair || event->values[0] != HS_ACTOR_NIL || event->type == HS_HISTORY_OK)
        add_value(&words, " ", event->values[0]);
    if (event->is_pair)
        add_value(&words, " ", event->values[1]);
    return words;
}

void hs_label_move(const void *state, hs_action action, char *text, size_t size) {
    hs_move move = hs_move_of(action);
    hs_words words = hs_words_for_actor(move.actor);
    if (move.kind == HS_MOVE_DELIVER || move.kind == HS_MOVE_DROP) {
        const hs_envelope *envelope = hs_ref_bytes(hs_world_envelope(state, move));
        add(&words, " %s %s from %s", move.kind == HS_MOVE_DROP ? "never gets" : "gets",
            hs_words_for_message(envelope).text, hs_words_for_actor(envelope->from).text);
    } else if (move.kind == HS_MOVE_TIMEOUT) {
        add(&words, " times out: %s", hs_words_for_timer(move.index).text);
    } else if (move.kind == HS_MOVE_CHOOSE) {
        hs_offered chosen = hs_local_offers(hs_world_local(state, move.actor))[move.index];
        add(&words, " chooses %" PRId64 " for key %" PRIu64, chosen.value, chosen.key);
    } else {
        add(&words, move.kind == HS_MOVE_CRASH ? " crashes" : " recovers");
    }
    snprintf(text, size, "%s", words.text);
}

void hs_label_world(const void *state, char *text, size_t size) {
    hs_words words = {""};
    for (size_t i = 0; i < hs_system.count; i++) {
        const hs_local *local = hs_world_local(state, i);
        add(&words, "%zu: %s | ", i, local->is_down ? "down" : hs_words_for_state(local).text);
    }
    add(&words, "%zu in flight", hs_world_in_flight(state));
    snprintf(text, size, "%s", words.text);
}
