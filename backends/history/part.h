/* SPDX-License-Identifier: Apache-2.0 */
/* What the search works on, and what it needs to know about a model. */
#pragma once

#include "backends/history/budget.h"
#include "backends/history/contents.h"

/* An operation as a model understands it. Failed operations, and reads that nobody saw, have no call. */
typedef struct hs_call {
    uint32_t operation;
    uint32_t invoked, returned; /* positions; returned is HS_NONE unless the outcome is OK */
    uint32_t key;               /* numbered within the part */

    /* From the model. Calls that agree in these and in key can stand in for each other. */
    hs_datum given, seen; /* what it puts into the object, and what it finds there */
    uint8_t kind;
    bool has_result; /* seen is its result */
    bool read_only;
    bool is_conditional; /* it can happen only in some states, though it has no result */
} hs_call;

/* Calls that are checked together: one key's, or all of them for sequential consistency. The first
 * `required` must all be placed, and are in the order of their returns. The rest are optional: each may be
 * placed at any time after its invocation, or never. */
typedef struct hs_part {
    const hs_history *history;
    const hs_history_options *options;
    const struct hs_rules *rules;
    const hs_call *calls;
    uint32_t count, required;
    uint32_t key_count;
    bool sequential;
} hs_part;

static inline uint32_t hs_part_deadline(const hs_part *part, uint32_t call) {
    return call < part->required && !part->sequential ? part->calls[call].returned : HS_NONE;
}

static inline int64_t hs_part_process(const hs_part *part, uint32_t call) {
    return part->history->operations.items[part->calls[call].operation].process;
}

/* A model made ready for one part. Calls are given by their place in the part. */
typedef struct hs_machine {
    const hs_part *part;
    hs_heap *heap;
    hs_meter *meter;
    void *own;

    /* Where the search stands, for looking ahead. */
    bool *placed;
    uint32_t first;   /* the first required call that is not placed */
    uint32_t horizon; /* the last required call that looking ahead has found impossible */

    bool has_loose_sources; /* keep_sources keeps so much that further shrinking is worth trying */
} hs_machine;

/* The calls of a smaller history. */
typedef struct hs_selection {
    bool *has;
    uint32_t *calls;
    uint32_t count;
} hs_selection;

static inline void hs_select(hs_selection *selection, uint32_t call) {
    if (!selection->has[call])
        selection->calls[selection->count++] = call;
    selection->has[call] = true;
}

enum {
    HS_GUESSES_MAX = 16
};

typedef struct hs_guesses {
    hs_datum items[HS_GUESSES_MAX];
    size_t count;
} hs_guesses;

static inline void hs_guess(hs_guesses *guesses, hs_datum datum) {
    for (size_t i = 0; i < guesses->count; i++)
        if (guesses->items[i] == datum)
            return;
    if (guesses->count < HS_GUESSES_MAX)
        guesses->items[guesses->count++] = datum;
}

/* A state is a number that stands for what one key holds. Only decode, prepare and step are required. */
typedef struct hs_rules {
    const char *name;
    bool takes_initial;
    bool calls_differ; /* no call can stand in for another */

    /* Fills in the model's fields of call. Returns NULL, or what is wrong with the operation. */
    const char *(*decode)(const hs_part *part, const hs_history_op *operation, hs_call *call);

    void (*prepare)(hs_machine *machine);

    /* Default: state 0. */
    uint32_t (*start)(const hs_machine *machine, uint32_t key);

    /* The next state, or HS_NONE if the call cannot happen. */
    uint32_t (*step)(hs_machine *machine, uint32_t state, uint32_t call);

    /* ---- Shortcuts, none of which changes a verdict ---- */

    /* Whether each value of `given` is an object of its own, as far as this call cares. */
    bool (*is_separable)(const hs_call *call);

    /* Decides linearizability with no search, or gives HS_HISTORY_UNKNOWN. */
    hs_history_verdict (*decide)(hs_machine *machine);

    /* Whether an optional call can never help. */
    bool (*is_useless)(const hs_machine *machine, uint32_t call);

    /* Whether a required call that is not read-only loses nothing by being placed at once. */
    bool (*is_free)(const hs_machine *machine, uint32_t state, uint32_t call);

    /* Whether the call, now placed, has made some required call impossible. */
    bool (*is_doomed)(const hs_machine *machine, uint32_t before, uint32_t after, uint32_t call);

    /* ---- Explanations ---- */

    /* Selects the calls whose effects this one may have seen. If a selection has these for each of its
     * calls, then whatever order is legal for the part is legal for the selection too. */
    void (*keep_sources)(const hs_machine *machine, uint32_t call, hs_selection *selection);

    /* What the call might have found instead. Each guess is checked. */
    void (*guess)(const hs_machine *machine, uint32_t call, hs_guesses *guesses);

    /* Guesses what the call returns after the calls in order. Tried if guess finds nothing. */
    void (*guess_after)(const hs_machine *machine, hs_history *history, const uint32_t *order, size_t count,
                        uint32_t call, hs_guesses *guesses);
} hs_rules;

extern const hs_rules hs_register_rules, hs_cas_register_rules, hs_mutex_rules, hs_multi_register_rules,
    hs_kv_rules, hs_set_rules, hs_queue_rules, hs_own_rules;

/* Some clients learn what they wrote only from the reply. */
static inline hs_datum hs_operation_input(const hs_history_op *operation) {
    return operation->argument || operation->outcome != HS_HISTORY_OK ? operation->argument
                                                                      : operation->result;
}

/* Makes call one that only looks, and returns what it saw. */
static inline void hs_call_reads(hs_call *call, const hs_history_op *operation) {
    call->read_only = true;
    call->has_result = operation->outcome == HS_HISTORY_OK;
    call->seen = call->has_result ? operation->result : HS_NIL;
}
