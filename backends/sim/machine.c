/* SPDX-License-Identifier: Apache-2.0 */
/* The defaults for a model's optional callbacks, and the checks that it keeps the header's rules. */
#include "backends/sim/machine.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "backends/search/table.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    LABEL_STATE_BYTES = 32
};

const hs_property hs_no_deadlock = {.name = "no deadlock"};

HS_NORETURN static void fail(hs_machine *machine, hs_error *err) {
    (void)hs_error_prefix(err, "model %s", machine->name);
    hs_channel_fail(machine->channel, err);
}

void hs_machine_fail_too_many(hs_machine *machine) {
    hs_error err;
    (void)hs_error_say(&err, -E2BIG, "too many actions: %zu in one state, and the limit is %d",
                       machine->enabled.count, HS_ACTIONS_MAX);
    fail(machine, &err);
}

/* A page that cannot be touched follows the state, so a model that overruns it takes the blame. */
static void *new_guarded_state(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t aligned = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    size_t usable = (aligned + page - 1) & -page;
    char *start = mmap(NULL, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    HS_ASSERT(start != MAP_FAILED);
    (void)mprotect(start + usable, page, PROT_NONE);
    return start + usable - aligned;
}

void hs_machine_init(hs_machine *machine, hs_channel *channel, const char *name, const char *path,
                     const hs_sim_rules *rules) {
    *machine =
        (hs_machine){.channel = channel, .trail = hs_channel_trail(channel), .name = name, .rules = rules};
    hs_model *model = &machine->model;
    hs_error err;
    int r;
    HS_CALL(machine, LOAD, r = hs_model_load(path, rules->params, model, &err));
    if (r < 0)
        fail(machine, &err);

    hs_machine_focus(machine, "");
    machine->may_refuse = model->try_apply || model->within_boundary;
    machine->state = new_guarded_state(model->state_size);
    machine->spare = new_guarded_state(model->state_size);
    machine->enabled.capacity = HS_ACTIONS_MAX;
    machine->enabled.items = hs_alloc(HS_ACTIONS_MAX, sizeof(hs_action));
}

static bool is_named(const char *identity, const char *kind, const hs_property *property) {
    char own[HS_IDENTITY_BYTES_MAX];
    snprintf(own, sizeof own, "%s:%s", kind, property->name);
    HS_AUTO_FREE char *cleaned = hs_text_line(own); /* as the coordinator knows it */
    return hs_text_is(identity, cleaned);
}

void hs_machine_focus(hs_machine *machine, const char *identity) {
    bool wants_all = !machine->rules->of_check || !*identity;
    uint64_t kinds[HS_EVENTUALLY + 1] = {0};
    for (size_t i = 0; i < hs_model_property_count(&machine->model); i++) {
        const hs_property *property = &machine->model.properties[i];
        if (wants_all || property->kind == HS_SOMETIMES || is_named(identity, "property", property) ||
            is_named(identity, "cycle", property))
            kinds[property->kind] |= UINT64_C(1) << i;
    }
    machine->always = kinds[HS_ALWAYS];
    machine->sometimes = kinds[HS_SOMETIMES];
    machine->eventually = kinds[HS_EVENTUALLY];
    machine->judges_deadlock = machine->rules->deadlock && (wants_all || hs_text_is(identity, "deadlock"));
    machine->judges_cycles = !wants_all && hs_text_after(identity, "cycle:");
}

void hs_machine_identity(const hs_machine *machine, char identity[HS_IDENTITY_BYTES_MAX]) {
    if (machine->violated == &hs_no_deadlock)
        snprintf(identity, HS_IDENTITY_BYTES_MAX, "deadlock");
    else
        snprintf(identity, HS_IDENTITY_BYTES_MAX, "%s:%s", machine->cycle_steps ? "cycle" : "property",
                 machine->violated->name);
}

void hs_machine_message(const hs_machine *machine, char message[HS_MESSAGE_BYTES_MAX]) {
    const char *name = machine->violated->name, *where = machine->depth == 0 ? " in the initial state" : "";
    if (machine->violated == &hs_no_deadlock)
        snprintf(message, HS_MESSAGE_BYTES_MAX, "deadlock%s: no action is left, and the state is not final",
                 where);
    else if (machine->cycle_steps == 1)
        snprintf(message, HS_MESSAGE_BYTES_MAX, "the last step can repeat for ever, and this never holds: %s",
                 name);
    else if (machine->cycle_steps > 1)
        snprintf(message, HS_MESSAGE_BYTES_MAX,
                 "the last %" PRIu32 " steps can repeat for ever, and this never holds: %s",
                 machine->cycle_steps, name);
    else if (machine->violated->kind == HS_ALWAYS)
        snprintf(message, HS_MESSAGE_BYTES_MAX, "invariant violated%s: %s", where, name);
    else
        snprintf(message, HS_MESSAGE_BYTES_MAX, "no action is left%s, and this never held: %s", where, name);
}

void hs_machine_copy(hs_machine *machine, void *to, const void *from) {
    if (!machine->model.clone) {
        memcpy(to, from, machine->model.state_size);
        return;
    }
    memset(to, 0, machine->model.state_size);
    HS_CALL(machine, CLONE, machine->model.clone(to, from));
}

void hs_machine_release(hs_machine *machine, void *state) {
    if (machine->model.free)
        HS_CALL(machine, FREE, machine->model.free(state));
}

uint64_t hs_machine_hash(hs_machine *machine) {
    if (!machine->model.hash)
        return XXH3_64bits(machine->state, machine->model.state_size);
    uint64_t hash;
    HS_CALL(machine, HASH, hash = machine->model.hash(machine->state));
    return hash;
}

void hs_machine_stop(hs_machine *machine) {
    if (machine->has_state)
        hs_machine_release(machine, machine->state);
    machine->has_state = false;
}

static void set_route(hs_machine *machine, hs_route route) {
    machine->trail->length = route.position;
    machine->depth = route.depth;
    machine->awaited = route.awaited;
    machine->cycle_steps = 0;
}

uint64_t hs_machine_start_id(size_t index) {
    return hs_id((uint64_t[]){UINT64_MAX, index}, 2);
}

void hs_machine_start(hs_machine *machine, size_t index) {
    hs_machine_stop(machine);
    set_route(machine, (hs_route){.awaited = machine->eventually});
    machine->violated = NULL;
    if (index > 0)
        (void)hs_machine_record(machine, hs_machine_start_id(index));
    memset(machine->state, 0, machine->model.state_size);
    if (machine->model.init)
        HS_CALL(machine, INIT, machine->model.init(machine->state, index));
    machine->has_state = true;
}

void hs_machine_restore(hs_machine *machine, const void *saved, hs_route route) {
    hs_machine_stop(machine);
    set_route(machine, route);
    machine->violated = NULL;
    hs_machine_copy(machine, machine->state, saved);
    machine->has_state = true;
}

/* Leaves the outcome in spare, for the caller to release. */
static bool apply_to_spare(hs_machine *machine, hs_action action) {
    bool taken = true;
    hs_machine_copy(machine, machine->spare, machine->state);
    if (machine->model.try_apply)
        HS_CALL(machine, APPLY, taken = machine->model.try_apply(machine->spare, action));
    else
        HS_CALL(machine, APPLY, machine->model.apply(machine->spare, action));
    return taken;
}

bool hs_machine_try(hs_machine *machine, hs_action action, hs_route from) {
    bool taken = apply_to_spare(machine, action);
    if (taken && machine->model.within_boundary)
        HS_CALL(machine, BOUNDARY, taken = machine->model.within_boundary(machine->spare));
    if (taken) {
        void *old = machine->state;
        machine->state = machine->spare;
        machine->spare = old;
    }
    hs_machine_release(machine, machine->spare);
    if (!taken)
        set_route(machine, from);
    return taken;
}

/* A step that only the boundary stops still leads somewhere. */
static bool is_dead_end(hs_machine *machine) {
    if (!machine->model.try_apply)
        return machine->enabled.count == 0;
    bool moves = false;
    for (size_t i = 0; i < machine->enabled.count && !moves; i++) {
        moves = apply_to_spare(machine, machine->enabled.items[i]);
        hs_machine_release(machine, machine->spare);
    }
    return !moves;
}

static bool is_final(hs_machine *machine) {
    bool verdict = false;
    if (machine->model.is_final)
        HS_CALL(machine, IS_FINAL, verdict = machine->model.is_final(machine->state));
    return verdict;
}

bool hs_machine_judge_liveness(hs_machine *machine) {
    for (uint64_t left = machine->unseen | machine->awaited; left; left &= left - 1) {
        if (hs_machine_holds(machine, __builtin_ctzll(left))) {
            machine->unseen &= ~(left & -left);
            machine->awaited &= ~(left & -left);
        }
    }
    if (machine->awaited && is_dead_end(machine))
        machine->violated = &machine->model.properties[__builtin_ctzll(machine->awaited)];
    else if (machine->judges_deadlock && is_dead_end(machine) && !is_final(machine))
        machine->violated = &hs_no_deadlock;
    return !machine->violated;
}

void hs_machine_label_action(hs_machine *machine, hs_action action, char text[HS_TRACE_LABEL_BYTES]) {
    text[0] = '\0';
    if (machine->model.action_label)
        HS_CALL(machine, ACTION_LABEL,
                machine->model.action_label(machine->state, action, text, HS_TRACE_LABEL_BYTES));
    text[HS_TRACE_LABEL_BYTES - 1] = '\0';
    if (!text[0])
        snprintf(text, HS_TRACE_LABEL_BYTES, "action %" PRIu64, action);
}

/* The bytes of a state that owns memory are addresses, which would say nothing. */
void hs_machine_label_state(hs_machine *machine, char text[HS_TRACE_LABEL_BYTES]) {
    const hs_model *model = &machine->model;
    text[0] = '\0';
    if (model->state_label) {
        HS_CALL(machine, STATE_LABEL, model->state_label(machine->state, text, HS_TRACE_LABEL_BYTES));
        text[HS_TRACE_LABEL_BYTES - 1] = '\0';
    } else if (!model->clone) {
        const uint8_t *bytes = machine->state;
        for (size_t i = 0; i < HS_MIN(model->state_size, LABEL_STATE_BYTES); i++)
            text += sprintf(text, "%s%02x", i > 0 && i % 4 == 0 ? " " : "", bytes[i]);
        if (model->state_size > LABEL_STATE_BYTES)
            sprintf(text, " ...");
    }
}

HS_NORETURN static void fail_duplicate(hs_machine *machine, hs_action first, hs_action second, uint64_t id) {
    char labels[2][HS_TRACE_LABEL_BYTES];
    hs_machine_label_action(machine, first, labels[0]);
    hs_machine_label_action(machine, second, labels[1]);
    hs_error err;
    (void)hs_error_say(&err, -EINVAL,
                       "duplicate action id %016" PRIx64 ": \"%.200s\" and \"%.200s\" share it in one state, "
                       "so a trace could not tell them apart",
                       id, labels[0], labels[1]);
    fail(machine, &err);
}

const hs_action *hs_machine_find(hs_machine *machine, uint64_t id) {
    static hs_table offered; /* id to action */
    hs_table_clear(&offered);
    const hs_action *items = machine->enabled.items;
    const hs_action *found = NULL;
    for (size_t i = 0; i < machine->enabled.count; i++) {
        uint64_t its_id = hs_machine_id(machine, items[i]);
        bool is_new;
        hs_table_entry *entry = hs_table_put(&offered, hs_table_key(its_id), &is_new);
        if (!is_new)
            fail_duplicate(machine, entry->value, items[i], its_id);
        entry->value = items[i];
        if (its_id == id)
            found = &items[i];
    }
    return found;
}

/* A check calls these in every state, whatever its path is followed for. */
static void audit_for_check(hs_machine *machine) {
    for (size_t i = 0; i < hs_model_property_count(&machine->model); i++)
        (void)hs_machine_holds(machine, (int)i);
    if (machine->rules->deadlock && !machine->judges_deadlock && is_dead_end(machine))
        (void)is_final(machine);
    if (machine->rules->symmetry && machine->model.canonicalize) {
        hs_machine_copy(machine, machine->spare, machine->state);
        HS_CALL(machine, CANONICALIZE, machine->model.canonicalize(machine->spare));
        hs_machine_release(machine, machine->spare);
    }
}

void hs_machine_audit(hs_machine *machine) {
    char text[HS_TRACE_LABEL_BYTES];
    if (machine->model.state_label)
        hs_machine_label_state(machine, text);
    if (machine->model.hash)
        (void)hs_machine_hash(machine);
    if (machine->model.clone) {
        hs_machine_copy(machine, machine->spare, machine->state);
        hs_machine_release(machine, machine->spare);
    }
    if (machine->rules->of_check)
        audit_for_check(machine);
    (void)hs_machine_find(machine, 0);
}
