/* SPDX-License-Identifier: Apache-2.0 */
/* Replays choices. Every failure that is reported has been through hs_follow. */
#include "backends/sim/follow.h"

#include <stdio.h>

static size_t initial_state_of(const hs_machine *machine, const hs_choice *choices, size_t count) {
    for (size_t index = 1; count > 0 && index < machine->model.initial_count; index++)
        if (choices[0].id == hs_machine_start_id(index))
            return index;
    return 0;
}

size_t hs_follow_start(hs_machine *machine, const hs_choice *choices, size_t count) {
    size_t index = initial_state_of(machine, choices, count);
    hs_machine_stop(machine);
    machine->top = 0;
    hs_machine_start(machine, index);
    return index > 0;
}

static void add_label(hs_machine *machine, hs_trace_kind kind, const char *text) {
    hs_trace_add_label(machine->trail, kind, text);
    machine->top = (uint32_t)machine->trail->length;
}

static bool arrive(hs_machine *machine) {
    char text[HS_TRACE_LABEL_BYTES];
    hs_machine_label_state(machine, text);
    add_label(machine, HS_TRACE_STATE_LABEL, text);
    if (!hs_machine_judge(machine))
        return false;
    (void)hs_machine_signature(machine);
    hs_machine_audit(machine);
    return true;
}

static bool take(hs_machine *machine, uint64_t id) {
    const hs_action *action = hs_machine_find(machine, id);
    if (!action)
        return false;
    char text[HS_TRACE_LABEL_BYTES];
    hs_route from = hs_machine_record(machine, id);
    hs_machine_label_action(machine, *action, text);
    add_label(machine, HS_TRACE_ACTION_LABEL, text);
    return hs_machine_perform(machine, *action, from);
}

void hs_follow(hs_machine *machine, const hs_choice *choices, size_t count) {
    size_t next = hs_follow_start(machine, choices, count);
    if (next > 0) {
        char text[HS_TRACE_LABEL_BYTES];
        snprintf(text, sizeof text, "Start(%zu)", initial_state_of(machine, choices, count));
        add_label(machine, HS_TRACE_ACTION_LABEL, text);
    }
    for (bool sound = arrive(machine); sound && next < count; next++) {
        if (take(machine, choices[next].id)) {
            sound = arrive(machine);
            continue;
        }
        machine->top =
            hs_trace_add(machine->trail, (uint32_t)machine->trail->length, HS_TRACE_MISS, choices[next].id);
    }
}

void hs_follow_quickly(hs_machine *machine, const hs_choice *choices, size_t count) {
    size_t next = hs_follow_start(machine, choices, count);
    for (bool sound = hs_machine_judge(machine); sound && next < count; next++) {
        const hs_action *action = hs_machine_find(machine, choices[next].id);
        if (action && hs_machine_step(machine, *action))
            sound = hs_machine_judge(machine);
    }
}
