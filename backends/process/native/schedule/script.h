/* SPDX-License-Identifier: Apache-2.0 */
/* Recorded choices: how they are written as an hs_choice, and finding the one for a position.
 * The script does not change during a trial, so host processes simply inherit it. */
#pragma once

#include "backends/process/native/schedule/runner.h"

typedef struct hs_script_line {
    hs_position at;
    hs_action action;
    uint64_t operand; /* the target's id, the length of a stall, the size of a short read, or an answer */
} hs_script_line;

hs_script_line hs_script_decode(const hs_choice *choice);
hs_choice hs_script_encode(const hs_position *at, hs_action action, uint64_t operand);

/* Replaces the script, and watches the sites that it names. */
void hs_script_load(const hs_choice *choices, size_t count);

/* HS_ACTION_DEFAULT if the script says nothing of this position. */
hs_action hs_script_find(const hs_position *at, uint64_t *ret_operand);

/* The first visit, from at's own on, that has a choice; or HS_NEVER. */
uint64_t hs_script_next_visit(const hs_position *at);

const hs_script_line *hs_script_lines(size_t *ret_count);

/* Adds to the choices that this trial has made. */
void hs_script_record(hs_choice choice);
