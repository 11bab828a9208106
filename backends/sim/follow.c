/* SPDX-License-Identifier: Apache-2.0 */
/* Replays choices. Every failure that is reported has been through hs_follow. */
#include "backends/sim/follow.h"

#include <stdio.h>

#include "backends/search/table.h"

static size_t initial_state_of(const hs_machine *machine, const hs_choice *choices, size_t count) {
    for (size_t index = 1; count > 0 && index < machine->model.initial_count; index++)
        if (choices[0].id == hs_machine_start_id(index))
            return index;
    return 0;
}

static void start(hs_machine *machine, size_t index) {
    hs_machine_stop(machine);
    machine->top = 0;
    hs_machine_start(machine, index);
}

size_t hs_follow_start(hs_machine *machine, const hs_choice *choices, size_t count) {
    size_t index = initial_state_of(machine, choices, count);
    start(machine, index);
    return index > 0;
}

static void add_label(hs_machine *machine, hs_trace_kind kind, const char *text) {
    hs_trace_add_label(machine->trail, kind, text);
    machine->top = (uint32_t)machine->trail->length;
}

/* passed has the depth of each state on the path. What is awaited now was awaited all the way. */
static bool judge_cycle(hs_machine *machine, hs_table *passed) {
    if (!machine->judges_cycles || !machine->awaited)
        return true;
    bool is_new;
    hs_table_entry *entry = hs_table_put(passed, hs_table_key(hs_machine_hash(machine)), &is_new);
    if (is_new) {
        entry->value = machine->depth;
        return true;
    }
    machine->cycle_steps = machine->depth - (uint32_t)entry->value;
    machine->violated = &machine->model.properties[__builtin_ctzll(machine->awaited)];
    return false;
}

static bool arrive(hs_machine *machine, hs_table *passed) {
    char text[HS_TRACE_LABEL_BYTES];
    hs_machine_label_state(machine, text);
    add_label(machine, HS_TRACE_STATE_LABEL, text);
    if (!hs_machine_judge(machine) || !judge_cycle(machine, passed))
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

static void label_start(hs_machine *machine, size_t index) {
    if (index == 0)
        return;
    char text[HS_TRACE_LABEL_BYTES];
    snprintf(text, sizeof text, "Start(%zu)", index);
    add_label(machine, HS_TRACE_ACTION_LABEL, text);
}

static void miss(hs_machine *machine, uint64_t id) {
    machine->top = hs_trace_add(machine->trail, (uint32_t)machine->trail->length, HS_TRACE_MISS, id);
}

void hs_follow(hs_machine *machine, const hs_choice *choices, size_t count) {
    HS_CLEANUP(hs_table_done) hs_table passed = {0};
    size_t next = hs_follow_start(machine, choices, count);
    label_start(machine, initial_state_of(machine, choices, count));
    for (bool sound = arrive(machine, &passed); sound && next < count; next++) {
        if (take(machine, choices[next].id))
            sound = arrive(machine, &passed);
        else
            miss(machine, choices[next].id);
    }
}

void hs_follow_places(hs_machine *machine, const hs_choice *places, size_t count) {
    HS_CLEANUP(hs_table_done) hs_table passed = {0};
    size_t index = count > 0 && places[0].id < machine->model.initial_count ? places[0].id : 0;
    start(machine, index);
    label_start(machine, index);
    for (size_t next = 1; arrive(machine, &passed) && next < count; next++) {
        uint64_t place = places[next].id;
        if (place >= machine->enabled.count ||
            !take(machine, hs_machine_id(machine, machine->enabled.items[place]))) {
            miss(machine, place);
            return;
        }
    }
}

void hs_follow_quickly(hs_machine *machine, const hs_choice *choices, size_t count) {
    HS_CLEANUP(hs_table_done) hs_table passed = {0};
    size_t next = hs_follow_start(machine, choices, count);
    for (bool sound = hs_machine_judge(machine) && judge_cycle(machine, &passed); sound && next < count;
         next++) {
        const hs_action *action = hs_machine_find(machine, choices[next].id);
        if (action && hs_machine_step(machine, *action))
            sound = hs_machine_judge(machine) && judge_cycle(machine, &passed);
    }
}
