/* SPDX-License-Identifier: Apache-2.0 */
/* A user's own model. Its states are interned as bytes. */
#include "backends/history/part.h"
#include "backends/history/records.h"

typedef struct own {
    const hs_history_model *model;
    hs_records *states;
    uint64_t *state; /* where the model works */
} own;

static const char *decode(const hs_part *part, const hs_history_op *operation, hs_call *call) {
    const hs_history_model *model = part->options->own_model;
    const char *objection = model->refuse ? model->refuse(part->history, operation) : NULL;
    if (objection)
        return objection;
    hs_call_reads(call, operation);
    call->given = operation->argument;
    call->read_only = model->is_read_only && model->is_read_only(part->history, operation);
    return NULL;
}

static void prepare(hs_machine *machine) {
    own *self = machine->own = HS_HEAP_NEW(machine->heap, own, 1);
    self->model = machine->part->options->own_model;
    size_t width = (self->model->state_size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    self->states = hs_records_new(machine->heap, machine->meter, width);
    self->state = HS_HEAP_NEW(machine->heap, uint64_t, width);
    if (self->model->init)
        self->model->init(self->state);
    hs_records_add(self->states, self->state);
}

/* An explanation tries other results, so the call's is the one that counts. */
static hs_history_op operation_of(const hs_machine *machine, uint32_t number) {
    const hs_call *call = &machine->part->calls[number];
    hs_history_op operation = machine->part->history->operations.items[call->operation];
    operation.result = call->seen;
    return operation;
}

static bool perform(const hs_machine *machine, uint32_t call) {
    const own *self = machine->own;
    hs_history_op operation = operation_of(machine, call);
    return self->model->step(self->state, machine->part->history, &operation);
}

static void load(const own *self, uint32_t state) {
    memcpy(self->state, hs_records_get(self->states, state), self->model->state_size);
}

static uint32_t step(hs_machine *machine, uint32_t state, uint32_t call) {
    const own *self = machine->own;
    load(self, state);
    if (!perform(machine, call))
        return HS_NONE;
    return machine->part->calls[call].read_only ? state : hs_records_add(self->states, self->state);
}

/* Without the model's help: what the latest calls were given or returned. */
static void guess_from_history(const hs_machine *machine, const uint32_t *order, size_t count, uint32_t call,
                               hs_guesses *guesses) {
    const own *self = machine->own;
    hs_guesses tried = {{HS_NIL, HS_FALSE, HS_TRUE}, 3};
    for (size_t i = count; i-- > 0 && tried.count < HS_GUESSES_MAX;) {
        hs_guess(&tried, machine->part->calls[order[i]].given);
        hs_guess(&tried, machine->part->calls[order[i]].seen);
    }
    hs_history_op operation = operation_of(machine, call);
    void *copy = hs_heap_take(machine->heap, 1, self->model->state_size);
    for (size_t i = 0; i < tried.count; i++) {
        operation.result = tried.items[i];
        memcpy(copy, self->state, self->model->state_size);
        if (!(self->model->refuse && self->model->refuse(machine->part->history, &operation)) &&
            self->model->step(copy, machine->part->history, &operation))
            hs_guess(guesses, tried.items[i]);
    }
}

static void guess_after(const hs_machine *machine, hs_history *history, const uint32_t *order, size_t count,
                        uint32_t call, hs_guesses *guesses) {
    const own *self = machine->own;
    load(self, 0);
    for (size_t i = 0; i < count; i++)
        if (machine->part->calls[order[i]].key == machine->part->calls[call].key)
            perform(machine, order[i]);
    hs_history_op operation = operation_of(machine, call);
    if (self->model->result)
        hs_guess(guesses, self->model->result(self->state, history, &operation));
    else
        guess_from_history(machine, order, count, call, guesses);
}

const hs_rules hs_own_rules = {
    .name = "the model",
    .calls_differ = true,
    .decode = decode,
    .prepare = prepare,
    .step = step,
    .guess_after = guess_after,
};
