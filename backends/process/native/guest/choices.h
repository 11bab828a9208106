/* SPDX-License-Identifier: Apache-2.0 */
/* Answers a guest's choose and buggify. An answer other than 0 is a recorded choice. */
#pragma once

#include "backends/process/choice_plan.h"
#include "backends/process/native/kernel/world.h"
#include "protocol/events/event.h"

/* From here on, what the script does not answer is drawn. Without this call it gets 0. */
void hs_choices_begin(const hs_choice_plan *plan, uint64_t seed);
bool hs_choices_are_drawn(void);

uint64_t hs_choices_answer(hs_thread *thread, const hs_event *request);

/* How many requests the trial has made since it began to draw. */
uint32_t hs_choices_asked(void);

/* A plan that gives this trial's answers to that many of its first requests. */
hs_choice_plan hs_choices_used(uint32_t count);
