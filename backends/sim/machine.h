/* SPDX-License-Identifier: Apache-2.0 */
/* A loaded model with one current state. Every callback is called from here, with the trail saying which
 * one is running and how the state was reached. What a search does at each step is inline. */
#pragma once

#include <string.h>

#include "backends/sim/load.h"
#include "backends/sim/rules.h"
#include "backends/sim/trace.h"

/* The trail's place, and its name in a failure's identity. */
#define HS_PLACES(X)                                                                                         \
    X(LOAD, "start-up")                                                                                      \
    X(INIT, "init")                                                                                          \
    X(ACTIONS, "actions")                                                                                    \
    X(APPLY, "apply")                                                                                        \
    X(PROPERTY, "a property")                                                                                \
    X(ACTION_LABEL, "action_label")                                                                          \
    X(STATE_LABEL, "state_label")                                                                            \
    X(ACTION_ID, "action_id")                                                                                \
    X(SIGNATURE, "signature")                                                                                \
    X(BOUNDARY, "within_boundary")                                                                           \
    X(CLONE, "clone")                                                                                        \
    X(FREE, "free")                                                                                          \
    X(HASH, "hash")                                                                                          \
    X(CANONICALIZE, "canonicalize")                                                                          \
    X(IS_FINAL, "is_final")

typedef enum hs_place {
    HS_PLACE_OURS,
#define X(id, name) HS_PLACE_##id,
    HS_PLACES(X)
#undef X
    HS_PLACE_COUNT
} hs_place;

enum {
    HS_ACTIONS_MAX = 1 << 16
};

/* How a state was reached. */
typedef struct hs_route {
    uint32_t position; /* in the trace */
    uint32_t depth;
    uint64_t awaited; /* a bit for each `eventually` property that has not held yet */
} hs_route;

typedef struct hs_machine {
    hs_trail *trail;
    void *state;
    void *spare; /* where a step that may be refused is tried */
    bool has_state;
    bool may_refuse;
    uint32_t depth;
    uint32_t top; /* where the trace's next record goes */
    uint64_t awaited;
    uint64_t unseen; /* a bit for each `sometimes` property that has not held in this trial */
    uint64_t always, sometimes, eventually;
    bool judges_deadlock;
    bool judges_cycles; /* in a path that is followed */
    hs_actions enabled;
    const hs_property *violated; /* may be hs_no_deadlock */
    uint32_t cycle_steps;        /* if it was violated by the last so many steps, which lead back */
    const hs_sim_rules *rules;
    hs_channel *channel;
    const char *name;
    hs_model model;
} hs_machine;

/* Stands for the rule that --deadlock adds. */
extern const hs_property hs_no_deadlock;

/* Makes a call into the model, and blames the model for whatever happens in it. */
#define HS_CALL(machine, where, call)                                                                        \
    do {                                                                                                     \
        hs_trail *trail_ = (machine)->trail;                                                                 \
        trail_->place = HS_PLACE_##where;                                                                    \
        call;                                                                                                \
        trail_->place = HS_PLACE_OURS;                                                                       \
    } while (0)

/* A machine lasts as long as the process. A model that breaks the header's rules, now or later, ends the
 * job through hs_channel_fail. */
void hs_machine_init(hs_machine *machine, hs_channel *channel, const char *name, const char *path,
                     const hs_sim_rules *rules);

/* Chooses what is judged from now on. Under a check's rules that is only the failure with this identity,
 * unless it is empty. */
void hs_machine_focus(hs_machine *machine, const char *identity);

/* The identity of what the machine has violated, and the same in words. */
void hs_machine_identity(const hs_machine *machine, char identity[HS_IDENTITY_BYTES_MAX]);
void hs_machine_message(const hs_machine *machine, char message[HS_MESSAGE_BYTES_MAX]);

/* Moves to an initial state. For any but state 0, that is the trace's first step. */
void hs_machine_start(hs_machine *machine, size_t index);
uint64_t hs_machine_start_id(size_t index);

/* Lets go of the current state. */
void hs_machine_stop(hs_machine *machine);

/* Moves to a copy of a state that was saved with hs_machine_copy. */
void hs_machine_restore(hs_machine *machine, const void *saved, hs_route route);

void hs_machine_copy(hs_machine *machine, void *to, const void *from);
void hs_machine_release(hs_machine *machine, void *state);
uint64_t hs_machine_hash(hs_machine *machine);
void hs_machine_label_action(hs_machine *machine, hs_action action, char text[HS_TRACE_LABEL_BYTES]);
void hs_machine_label_state(hs_machine *machine, char text[HS_TRACE_LABEL_BYTES]);

/* The enabled action with this id, or NULL. Checks that no two share an id. */
const hs_action *hs_machine_find(hs_machine *machine, uint64_t id);

/* Calls the callbacks that a search has no need of, and checks the enabled actions' ids. */
void hs_machine_audit(hs_machine *machine);

/* The rarer halves of the functions below. */
HS_NORETURN void hs_machine_fail_too_many(hs_machine *machine);
bool hs_machine_judge_liveness(hs_machine *machine);
bool hs_machine_try(hs_machine *machine, hs_action action, hs_route from);

static inline hs_route hs_machine_route(const hs_machine *machine) {
    return (hs_route){(uint32_t)machine->trail->length, machine->depth, machine->awaited};
}

static inline uint64_t hs_machine_signature(hs_machine *machine) {
    if (!machine->model.signature)
        return hs_machine_hash(machine);
    uint64_t signature;
    HS_CALL(machine, SIGNATURE, signature = machine->model.signature(machine->state));
    return signature;
}

static inline uint64_t hs_machine_id(hs_machine *machine, hs_action action) {
    uint64_t id = action;
    if (machine->model.action_id)
        HS_CALL(machine, ACTION_ID, id = machine->model.action_id(machine->state, action));
    return id;
}

static inline bool hs_machine_holds(hs_machine *machine, int property) {
    bool holds;
    HS_CALL(machine, PROPERTY, holds = machine->model.properties[property].holds(machine->state));
    return holds;
}

/* Fills in enabled. */
static inline void hs_machine_list(hs_machine *machine) {
    machine->enabled.count = 0;
    HS_CALL(machine, ACTIONS, machine->model.actions(machine->state, &machine->enabled));
    if (machine->enabled.count > HS_ACTIONS_MAX)
        hs_machine_fail_too_many(machine);
}

/* Checks a state that has just been reached, and lists its actions. False, with violated set, if it fails. */
static inline bool hs_machine_judge(hs_machine *machine) {
    for (uint64_t left = machine->always; left; left &= left - 1) {
        if (!hs_machine_holds(machine, __builtin_ctzll(left))) {
            machine->violated = &machine->model.properties[__builtin_ctzll(left)];
            return false;
        }
    }
    hs_machine_list(machine);
    return !(machine->unseen | machine->awaited | machine->judges_deadlock) ||
           hs_machine_judge_liveness(machine);
}

/* Counts a step and puts it in the trace, before it is performed. Returns the route up to it. */
static inline hs_route hs_machine_record(hs_machine *machine, uint64_t id) {
    hs_route from = hs_machine_route(machine);
    machine->top = hs_trace_add(machine->trail, machine->top, HS_TRACE_STEP, id);
    machine->depth++;
    machine->trail->steps++;
    machine->trail->heartbeat++;
    return from;
}

/* False, with the state and trace as they were at from, if the model refuses the step. */
static inline bool hs_machine_perform(hs_machine *machine, hs_action action, hs_route from) {
    if (machine->may_refuse)
        return hs_machine_try(machine, action, from);
    HS_CALL(machine, APPLY, machine->model.apply(machine->state, action));
    return true;
}

static inline bool hs_machine_step(hs_machine *machine, hs_action action) {
    return hs_machine_perform(machine, action, hs_machine_record(machine, hs_machine_id(machine, action)));
}
