/* SPDX-License-Identifier: Apache-2.0 */
/* Words for the parts of an actor system. */
#pragma once

#include "backends/sim/actor/turn.h"

/* Returned by value, so that a call can be an argument of printf. */
typedef struct hs_words {
    char text[512];
} hs_words;

hs_words hs_words_for_actor(hs_actor_id actor);
hs_words hs_words_for_state(const hs_local *local);
hs_words hs_words_for_message(const hs_envelope *envelope);
hs_words hs_words_for_timer(unsigned timer);
hs_words hs_words_for_event(const hs_client_event *event);

/* The model's action_label and state_label. */
void hs_label_move(const void *state, hs_action action, char *text, size_t size);
void hs_label_world(const void *state, char *text, size_t size);
