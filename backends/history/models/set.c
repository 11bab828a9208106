/* SPDX-License-Identifier: Apache-2.0 */
/* set: add, remove, contains, and a read of the whole. A state is an array of bits, one for each element. */
#include "backends/history/facts.h"
#include "backends/history/records.h"

enum {
    READ,
    CONTAINS,
    ADD,
    REMOVE,
};

enum {
    READS_AHEAD_MAX = 16
};

/* An element of a key has three facts in a row. */
enum {
    ABSENT,
    PRESENT,
    CHANGES,
};

typedef struct access {
    uint32_t bit, facts; /* of its element */
    uint32_t whole;      /* for a read: the state that it saw, or HS_NONE if it saw an element twice */
} access;

typedef struct sets {
    hs_facts facts; /* the first are one for each key, needed by its reads */
    hs_index bits;
    hs_arrays states;
    access *accesses; /* by call */
} sets;

static bool is_boolean(hs_datum datum) {
    return datum == HS_TRUE || datum == HS_FALSE;
}

/* The answer is true or false, alone or after the element. */
static hs_datum answer_of(const hs_history *history, const hs_history_op *operation) {
    size_t count;
    const hs_datum *pair = hs_datum_items(history, operation->result, &count);
    hs_datum answer = count == 2 && pair[0] == operation->argument ? pair[1] : operation->result;
    return is_boolean(answer) ? answer : HS_NIL;
}

static const char *decode(const hs_part *part, const hs_history_op *operation, hs_call *call) {
    const hs_history *history = part->history;
    if (hs_datum_is(history, operation->function, "read")) {
        hs_call_reads(call, operation);
        hs_datum_kind kind = hs_datum_kind_of(history, call->seen);
        bool is_listing = kind == HS_DATUM_SET || kind == HS_DATUM_VECTOR || kind == HS_DATUM_NIL;
        return is_listing ? NULL : "a read must return a set or a vector";
    }
    call->kind = hs_datum_is(history, operation->function, "add")        ? ADD
                 : hs_datum_is(history, operation->function, "remove")   ? REMOVE
                 : hs_datum_is(history, operation->function, "contains") ? CONTAINS
                                                                         : READ;
    if (call->kind == READ)
        return "it has only :add, :remove, :contains and :read";
    bool is_ok = operation->outcome == HS_HISTORY_OK;
    call->given = call->kind == CONTAINS ? operation->argument : hs_operation_input(operation);
    /* Jepsen's clients repeat the element in the completion. */
    if (is_ok && (call->kind == CONTAINS || !is_boolean(call->given)))
        call->seen = answer_of(history, operation);
    call->has_result = call->seen != HS_NIL;
    call->read_only = call->kind == CONTAINS || call->seen == HS_FALSE;
    return is_ok && call->kind == CONTAINS && !call->has_result ? "it must return true or false" : NULL;
}

/* For a call with an answer. */
static bool found_present(const hs_call *call) {
    return (call->seen == HS_TRUE) != (call->kind == ADD);
}

static void link_element(sets *self, const hs_call *call, uint32_t number) {
    access *made = &self->accesses[number];
    made->bit = hs_index_add(&self->bits, call->given);
    made->facts = hs_facts_name(&self->facts, call->key, 3 * made->bit + ABSENT);
    hs_facts_name(&self->facts, call->key, 3 * made->bit + PRESENT);
    hs_facts_name(&self->facts, call->key, 3 * made->bit + CHANGES);
    if (call->has_result)
        hs_facts_need(&self->facts, made->facts + found_present(call), number);
    if (!call->read_only) {
        hs_facts_give(&self->facts, made->facts + (call->kind == ADD), number);
        hs_facts_give(&self->facts, made->facts + CHANGES, number);
    }
}

/* words is all zeroes, and is left so. An element that nobody adds makes the read impossible too. */
static uint32_t state_of_listing(const sets *self, const hs_history *history, hs_datum listing,
                                 uint32_t *words) {
    size_t count, word_count = 0;
    const hs_datum *elements = hs_datum_items(history, listing, &count);
    bool possible = true;
    for (size_t i = 0; i < count && possible; i++) {
        uint32_t bit = hs_index_find(&self->bits, elements[i]);
        possible = bit != HS_NONE && !(words[bit / 32] >> bit % 32 & 1);
        if (possible) {
            words[bit / 32] |= UINT32_C(1) << bit % 32;
            word_count = HS_MAX(word_count, bit / 32 + 1);
        }
    }
    uint32_t state = possible ? hs_arrays_of(&self->states, words, word_count) : HS_NONE;
    memset(words, 0, word_count * sizeof *words);
    return state;
}

static void prepare(hs_machine *machine) {
    const hs_part *part = machine->part;
    sets *self = machine->own = HS_HEAP_NEW(machine->heap, sets, 1);
    hs_facts_init(&self->facts, machine, 3 * (size_t)part->count);
    self->bits = (hs_index){machine->heap};
    self->accesses = HS_HEAP_NEW(machine->heap, access, part->count);
    for (uint32_t key = 0; key < part->key_count; key++)
        hs_facts_name(&self->facts, key, HS_NONE);
    for (uint32_t i = 0; i < part->count; i++)
        if (part->calls[i].kind == READ)
            hs_facts_need(&self->facts, part->calls[i].key, i);
        else
            link_element(self, &part->calls[i], i);
    hs_facts_seal(&self->facts);

    size_t word_count = self->bits.count / 32 + 1;
    uint32_t *words = HS_HEAP_NEW(machine->heap, uint32_t, word_count);
    self->states = hs_arrays_new(machine->heap, machine->meter, word_count);
    for (uint32_t i = 0; i < part->count; i++)
        if (part->calls[i].kind == READ)
            self->accesses[i].whole = state_of_listing(self, part->history, part->calls[i].seen, words);
}

static bool has(const sets *self, uint32_t state, uint32_t bit) {
    return hs_arrays_get(&self->states, state, bit / 32) >> bit % 32 & 1;
}

static uint32_t step(hs_machine *machine, uint32_t state, uint32_t number) {
    const sets *self = machine->own;
    const hs_call *call = &machine->part->calls[number];
    if (call->kind == READ)
        return state == self->accesses[number].whole ? state : HS_NONE;
    uint32_t bit = self->accesses[number].bit, word = hs_arrays_get(&self->states, state, bit / 32);
    bool present = word >> bit % 32 & 1;
    if (call->has_result && present != found_present(call))
        return HS_NONE;
    if (call->read_only || present == (call->kind == ADD))
        return state;
    return hs_arrays_set(&self->states, state, bit / 32, word ^ UINT32_C(1) << bit % 32);
}

static bool is_separable(const hs_call *call) {
    return call->kind != READ;
}

static bool is_doomed(const hs_machine *machine, uint32_t before, uint32_t after, uint32_t number) {
    const sets *self = machine->own;
    const hs_call *call = &machine->part->calls[number];
    bool was_present = call->kind == REMOVE;
    uint32_t ended = self->accesses[number].facts + was_present;
    if (before == after)
        return false;
    hs_calls reads = hs_calls_from(hs_facts_needers(&self->facts, call->key), machine->first);
    for (uint32_t i = 0, seen = 0; i < reads.count && seen < READS_AHEAD_MAX; i++) {
        uint32_t read = reads.items[i], whole = self->accesses[read].whole;
        if (machine->placed[read] || read >= machine->part->required)
            continue;
        seen++;
        if (whole != HS_NONE && has(self, whole, self->accesses[number].bit) == was_present &&
            !hs_facts_can_restore(&self->facts, ended, read))
            return true;
    }
    return hs_facts_is_missed(&self->facts, ended);
}

static void keep_for_element(const sets *self, uint32_t facts, bool present, uint32_t needer,
                             hs_selection *selection) {
    hs_window window = hs_facts_window(&self->facts, facts + CHANGES, needer);
    if (!hs_facts_keep_sources(&self->facts, facts + present, window, selection) && present)
        hs_facts_keep_stale_source(&self->facts, facts + present, window, selection);
}

/* A read needs the removal of an element that it lacks only if an add of it is kept. */
static void keep_removals(const sets *self, uint32_t read, uint32_t add, hs_selection *selection) {
    uint32_t whole = self->accesses[read].whole;
    if (whole != HS_NONE && !has(self, whole, self->accesses[add].bit))
        keep_for_element(self, self->accesses[add].facts, false, read, selection);
}

static void keep_for_read(const hs_machine *machine, uint32_t read, hs_selection *selection) {
    const sets *self = machine->own;
    const hs_call *calls = machine->part->calls;
    size_t count;
    const hs_datum *elements = hs_datum_items(machine->part->history, calls[read].seen, &count);
    for (size_t i = 0; i < count; i++) {
        uint32_t bit = hs_index_find(&self->bits, elements[i]);
        uint32_t facts = bit == HS_NONE
                             ? bit
                             : hs_index_find(&self->facts.names, (uint64_t)calls[read].key << 32 | 3 * bit);
        if (facts != HS_NONE)
            keep_for_element(self, facts, true, read, selection);
    }
    machine->meter->steps += (count + selection->count) / 8;
    for (uint32_t i = 0; i < selection->count; i++)
        if (calls[selection->calls[i]].kind == ADD && calls[selection->calls[i]].key == calls[read].key)
            keep_removals(self, read, selection->calls[i], selection);
}

static void keep_sources(const hs_machine *machine, uint32_t number, hs_selection *selection) {
    const sets *self = machine->own;
    const hs_call *call = &machine->part->calls[number];
    if (call->kind == READ)
        return keep_for_read(machine, number, selection);
    if (call->has_result)
        keep_for_element(self, self->accesses[number].facts, found_present(call), number, selection);
    if (call->kind != ADD || hs_facts_givers(&self->facts, self->accesses[number].facts + ABSENT).count == 0)
        return;
    hs_calls reads = hs_facts_needers(&self->facts, call->key);
    for (uint32_t i = 0; i < reads.count; i++)
        if (selection->has[reads.items[i]])
            keep_removals(self, reads.items[i], number, selection);
}

static void guess_after(const hs_machine *machine, hs_history *history, const uint32_t *order, size_t count,
                        uint32_t number, hs_guesses *guesses) {
    const sets *self = machine->own;
    const hs_call *calls = machine->part->calls;
    if (calls[number].kind != READ)
        return hs_guess(guesses, calls[number].seen == HS_TRUE ? HS_FALSE : HS_TRUE);
    bool *settled = HS_HEAP_NEW(machine->heap, bool, self->bits.count);
    hs_datum *elements = HS_HEAP_NEW(machine->heap, hs_datum, self->bits.count);
    size_t element_count = 0;
    while (count-- > 0) {
        const hs_call *call = &calls[order[count]];
        if (call->read_only || call->key != calls[number].key || settled[self->accesses[order[count]].bit])
            continue;
        settled[self->accesses[order[count]].bit] = true;
        if (call->kind == ADD)
            elements[element_count++] = call->given;
    }
    hs_guess(guesses, hs_datum_set(history, elements, element_count));
}

const hs_rules hs_set_rules = {
    .name = "set",
    .decode = decode,
    .prepare = prepare,
    .step = step,
    .is_separable = is_separable,
    .is_doomed = is_doomed,
    .keep_sources = keep_sources,
    .guess_after = guess_after,
};
