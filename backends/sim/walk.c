/* SPDX-License-Identifier: Apache-2.0 */
/* Unlike a search, a walk goes on past a property that fails. */
#include "backends/sim/walk.h"

#include <inttypes.h>
#include <stdio.h>

#include "backends/sim/actor/describe.h"
#include "backends/sim/follow.h"
#include "backends/sim/parameters.h"

enum {
    ACTIONS_SHOWN_MAX = 500,
    STARTS_SHOWN_MAX = 100
};

static void set_state(hs_machine *machine, json_object *row) {
    char text[HS_TRACE_LABEL_BYTES];
    hs_machine_label_state(machine, text);
    hs_set_text(row, "state", text);
}

static json_object *new_row(uint64_t id, const char *label) {
    json_object *row = hs_new_object();
    hs_set_format(row, "action_id", "%016" PRIx64, id);
    hs_set_text(row, "label", label);
    return row;
}

/* The trail gets the step and its label, in case the model crashes in it. */
static json_object *begin_step(hs_machine *machine, hs_action action, hs_route *ret_from) {
    char label[HS_TRACE_LABEL_BYTES];
    uint64_t id = hs_machine_id(machine, action);
    *ret_from = hs_machine_record(machine, id);
    hs_machine_label_action(machine, action, label);
    hs_trace_add_label(machine->trail, HS_TRACE_ACTION_LABEL, label);
    machine->top = (uint32_t)machine->trail->length;
    return new_row(id, label);
}

static void set_arrival(hs_machine *machine, json_object *row) {
    set_state(machine, row);
    json_object *violated = hs_set(row, "violates", hs_new_array());
    for (uint64_t left = machine->always; left; left &= left - 1)
        if (!hs_machine_holds(machine, __builtin_ctzll(left)))
            hs_push(violated, hs_new_text(machine->model.properties[__builtin_ctzll(left)].name));
}

static const char *apply(hs_machine *machine, hs_action action) {
    const hs_model *model = &machine->model;
    bool is_step = true, is_inside = true;
    if (model->try_apply)
        HS_CALL(machine, APPLY, is_step = model->try_apply(machine->state, action));
    else
        HS_CALL(machine, APPLY, model->apply(machine->state, action));
    if (is_step && model->within_boundary)
        HS_CALL(machine, BOUNDARY, is_inside = model->within_boundary(machine->state));
    return !is_step ? "ignored" : !is_inside ? "outside" : NULL;
}

/* Leaves the state that it began in at spare, for the caller to release. */
static void try_step(hs_machine *machine, hs_action action, json_object *row) {
    hs_machine_copy(machine, machine->spare, machine->state);
    const char *refusal = apply(machine, action);
    hs_set_text(row, "refused", refusal);
    if (refusal)
        return;
    hs_set(row, "turn", hs_describe_move(machine->spare, action));
    set_arrival(machine, row);
}

static void add_actions(hs_machine *machine, json_object *rows, bool tries_them) {
    for (size_t i = 0; i < machine->enabled.count && i < ACTIONS_SHOWN_MAX; i++) {
        hs_route from;
        json_object *row = hs_push(rows, begin_step(machine, machine->enabled.items[i], &from));
        if (tries_them)
            try_step(machine, machine->enabled.items[i], row);
        else
            hs_machine_copy(machine, machine->spare, machine->state);
        hs_machine_restore(machine, machine->spare, from);
        hs_machine_release(machine, machine->spare);
    }
}

static json_object *new_start(size_t index) {
    char label[32];
    snprintf(label, sizeof label, "Start(%zu)", index);
    return new_row(hs_machine_start_id(index), label);
}

static json_object *new_place(hs_machine *machine, size_t at, bool tries_actions) {
    static const char *const kinds[] = {"always", "sometimes", "eventually"};
    json_object *place = hs_new_object(), *properties = hs_set(place, "properties", hs_new_array());
    hs_set_u64(place, "at", at);
    hs_set(place, "actors", hs_describe_actors(machine->state));
    for (size_t i = 0; i < hs_model_property_count(&machine->model); i++) {
        json_object *row = hs_push(properties, hs_new_object());
        hs_set_text(row, "name", machine->model.properties[i].name);
        hs_set_text(row, "kind", kinds[machine->model.properties[i].kind]);
        hs_set_bool(row, "holds", hs_machine_holds(machine, (int)i));
    }
    json_object *actions = hs_set(place, "actions", hs_new_array());
    add_actions(machine, actions, tries_actions);
    hs_set_u64(place, "actions_omitted", machine->enabled.count - hs_value_length(actions));
    for (size_t i = 1; at == 0 && i < HS_MIN(machine->model.initial_count, STARTS_SHOWN_MAX); i++)
        hs_push(actions, new_start(i));
    return place;
}

/* False, with the state as it was, if the model has no such step here. */
static bool take(hs_machine *machine, uint64_t id, json_object *steps) {
    const hs_action *action = hs_machine_find(machine, id);
    if (!action)
        return false;
    hs_route from;
    HS_AUTO_VALUE json_object *row = begin_step(machine, *action, &from);
    try_step(machine, *action, row);
    bool is_taken = !hs_get(row, "refused");
    if (is_taken)
        hs_push(steps, HS_TAKE(row));
    else
        hs_machine_restore(machine, machine->spare, from);
    hs_machine_release(machine, machine->spare);
    return is_taken;
}

static bool take_start(hs_machine *machine, uint64_t id, json_object *steps) {
    for (size_t i = 1; hs_value_length(steps) == 0 && i < machine->model.initial_count; i++) {
        if (id != hs_machine_start_id(i))
            continue;
        hs_machine_start(machine, i);
        set_arrival(machine, hs_push(steps, new_start(i)));
        return true;
    }
    return false;
}

json_object *hs_sim_walk(hs_machine *machine, const hs_trial_request *request) {
    bool tries_actions = !(request->flags & HS_TRIAL_WARY);
    json_object *walk = hs_new_object(), *steps = hs_set(walk, "steps", hs_new_array());
    hs_set(walk, "params", hs_parameters_to_value(&machine->model));
    (void)hs_follow_start(machine, NULL, 0);
    json_object *start = hs_set(walk, "start", hs_new_object());
    set_arrival(machine, start);
    hs_set(start, "turns", hs_describe_starts());
    for (size_t at = 0;; at++) {
        hs_machine_list(machine);
        if (at == request->start)
            hs_set(walk, "place", new_place(machine, at, tries_actions));
        if (at == request->choice_count || !(take_start(machine, request->choices[at].id, steps) ||
                                             take(machine, request->choices[at].id, steps)))
            break;
    }
    if (!hs_get(walk, "place"))
        hs_set(walk, "place", new_place(machine, hs_value_length(steps), tries_actions));
    return walk;
}
