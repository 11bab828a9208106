/* SPDX-License-Identifier: Apache-2.0 */
/* multi-register: a transaction reads and writes several registers at once. A state is an array with, for
 * each register, the fact that it holds some value, plus one; or 0 while it is unwritten. */
#include "backends/history/facts.h"
#include "backends/history/records.h"

#define CHANGE_SUBJECT UINT32_MAX

typedef struct piece {
    bool writes;
    hs_datum name, value;
} piece;

typedef struct access {
    uint32_t cell, fact;
    uint32_t change; /* the fact that the register changes */
    bool writes;
    bool fits_unwritten;
    bool looks_outside; /* a read that no write of its own transaction comes before */
} access;

typedef struct cells {
    hs_facts facts;
    hs_index numbers;
    hs_arrays states;
    access *accesses;
    uint32_t *starts;      /* in accesses, by call */
    uint32_t *last_writer; /* by cell, plus one; while preparing */
} cells;

static bool read_piece(const hs_history *history, hs_datum datum, piece *ret) {
    size_t count;
    const hs_datum *items = hs_datum_items(history, datum, &count);
    if (count != 3 || hs_datum_kind_of(history, datum) != HS_DATUM_VECTOR)
        return false;
    *ret = (piece){hs_datum_is(history, items[0], "write") || hs_datum_is(history, items[0], "w"), items[1],
                   items[2]};
    return ret->writes || hs_datum_is(history, items[0], "read") || hs_datum_is(history, items[0], "r");
}

/* A completion fills in values, but may not drop or change what was asked for. */
static bool repeats_steps(const hs_history *history, hs_datum asked, hs_datum done) {
    size_t count, done_count;
    const hs_datum *pieces = hs_datum_items(history, asked, &count);
    const hs_datum *done_pieces = hs_datum_items(history, done, &done_count);
    if (!asked || asked == done)
        return true;
    piece before, after;
    for (size_t i = 0; i < count && count == done_count; i++)
        if (!read_piece(history, pieces[i], &before) || !read_piece(history, done_pieces[i], &after) ||
            before.writes != after.writes || before.name != after.name ||
            (before.writes && before.value && before.value != after.value))
            return false;
    return count == done_count;
}

static const char *decode(const hs_part *part, const hs_history_op *operation, hs_call *call) {
    const hs_history *history = part->history;
    hs_datum function = operation->function;
    if (!hs_datum_is(history, function, "txn") && !hs_datum_is(history, function, "read") &&
        !hs_datum_is(history, function, "write"))
        return "it has only :txn";
    bool is_ok = operation->outcome == HS_HISTORY_OK;
    call->seen = is_ok && operation->result ? operation->result : operation->argument;
    call->read_only = true;

    size_t count;
    const hs_datum *pieces = hs_datum_items(history, call->seen, &count);
    const char *expected = "the value must be a vector of [:read register value] and [:write register value]";
    if (call->seen && hs_datum_kind_of(history, call->seen) != HS_DATUM_VECTOR)
        return expected;
    for (size_t i = 0; i < count; i++) {
        piece one;
        if (!read_piece(history, pieces[i], &one))
            return expected;
        call->read_only &= !one.writes;
        call->has_result |= is_ok && !one.writes;
    }
    if (!repeats_steps(history, operation->argument, call->seen))
        return "the completion must have the steps of the invocation";
    return call->has_result && !operation->result ? "the completion must say what was read" : NULL;
}

/* Knossos's histories start their registers at 0, and others at nil. */
static bool fits_unwritten(const hs_part *part, hs_datum value) {
    if (value == part->options->initial)
        return true;
    return !part->options->initial && hs_datum_kind_of(part->history, value) == HS_DATUM_INTEGER &&
           hs_datum_as_integer(part->history, value) == 0;
}

static access link_piece(cells *self, const hs_part *part, uint32_t call, piece one) {
    uint32_t cell = hs_index_add(&self->numbers, (uint64_t)part->calls[call].key << 32 | one.name);
    access made = {cell,
                   hs_facts_name(&self->facts, cell, one.value),
                   hs_facts_name(&self->facts, CHANGE_SUBJECT, cell),
                   one.writes,
                   fits_unwritten(part, one.value),
                   !one.writes && self->last_writer[cell] != call + 1};
    if (one.writes) {
        hs_facts_give(&self->facts, made.fact, call);
        hs_facts_give(&self->facts, made.change, call);
        self->last_writer[cell] = call + 1;
    } else if (made.looks_outside) {
        hs_facts_need(&self->facts, made.fact, call);
    }
    return made;
}

static void prepare(hs_machine *machine) {
    const hs_part *part = machine->part;
    size_t total = 0, count;
    for (uint32_t call = 0; call < part->count; call++, total += count)
        hs_datum_items(part->history, part->calls[call].seen, &count);

    cells *self = machine->own = HS_HEAP_NEW(machine->heap, cells, 1);
    hs_facts_init(&self->facts, machine, 2 * total);
    self->numbers = (hs_index){machine->heap};
    self->accesses = HS_HEAP_NEW(machine->heap, access, total);
    self->starts = HS_HEAP_NEW(machine->heap, uint32_t, part->count + 1);
    self->last_writer = HS_HEAP_NEW(machine->heap, uint32_t, total);
    for (uint32_t call = 0, at = 0; call < part->count; self->starts[++call] = at) {
        const hs_datum *pieces = hs_datum_items(part->history, part->calls[call].seen, &count);
        piece one;
        for (size_t i = 0; i < count; i++)
            if (read_piece(part->history, pieces[i], &one) && (one.writes || part->calls[call].has_result))
                self->accesses[at++] = link_piece(self, part, call, one);
    }
    hs_facts_seal(&self->facts);
    self->states = hs_arrays_new(machine->heap, machine->meter, self->numbers.count);
}

#define FOR_ACCESSES(one, self, call)                                                                        \
    for (const access *(one) = (self)->accesses + (self)->starts[call];                                      \
         (one) < (self)->accesses + (self)->starts[(call) + 1]; (one)++)

static uint32_t step(hs_machine *machine, uint32_t state, uint32_t call) {
    const cells *self = machine->own;
    FOR_ACCESSES(one, self, call) {
        uint32_t held = hs_arrays_get(&self->states, state, one->cell);
        if (one->writes)
            state = hs_arrays_set(&self->states, state, one->cell, one->fact + 1);
        else if (held ? held != one->fact + 1 : !one->fits_unwritten)
            return HS_NONE;
    }
    return state;
}

static bool is_useless(const hs_machine *machine, uint32_t call) {
    const cells *self = machine->own;
    FOR_ACCESSES(one, self, call)
    if (one->writes && hs_facts_needers(&self->facts, one->fact).count > 0)
        return false;
    return true;
}

static bool is_doomed(const hs_machine *machine, uint32_t before, uint32_t after, uint32_t call) {
    const cells *self = machine->own;
    FOR_ACCESSES(one, self, call) {
        uint32_t held = one->writes ? hs_arrays_get(&self->states, before, one->cell) : 0;
        if (held && held != hs_arrays_get(&self->states, after, one->cell) &&
            hs_facts_is_missed(&self->facts, held - 1))
            return true;
    }
    return false;
}

static void keep_sources(const hs_machine *machine, uint32_t call, hs_selection *selection) {
    const cells *self = machine->own;
    FOR_ACCESSES(one, self, call) {
        if (!one->looks_outside)
            continue;
        hs_window window = hs_facts_window(&self->facts, one->change, call);
        if (!hs_facts_keep_sources(&self->facts, one->fact, window, selection))
            hs_facts_keep_stale_source(&self->facts, one->fact, window, selection);
    }
}

/* The last write of name among the first count pieces of a transaction. */
static bool find_write(const hs_history *history, hs_datum transaction, size_t count, hs_datum name,
                       hs_datum *ret) {
    size_t all;
    const hs_datum *pieces = hs_datum_items(history, transaction, &all);
    piece one;
    for (size_t i = HS_MIN(count, all); i-- > 0;)
        if (read_piece(history, pieces[i], &one) && one.writes && one.name == name) {
            *ret = one.value;
            return true;
        }
    return false;
}

static void guess_after(const hs_machine *machine, hs_history *history, const uint32_t *order, size_t count,
                        uint32_t call, hs_guesses *guesses) {
    const hs_call *calls = machine->part->calls;
    size_t piece_count, three;
    const hs_datum *pieces = hs_datum_items(history, calls[call].seen, &piece_count);
    hs_datum *guessed = HS_HEAP_NEW(machine->heap, hs_datum, piece_count);
    piece one;
    for (size_t i = 0; i < piece_count && read_piece(history, pieces[i], &one); i++) {
        bool found = one.writes || find_write(history, calls[call].seen, i, one.name, &one.value);
        for (size_t j = count; j-- > 0 && !found;)
            found = calls[order[j]].key == calls[call].key &&
                    find_write(history, calls[order[j]].seen, SIZE_MAX, one.name, &one.value);
        if (!found && !fits_unwritten(machine->part, one.value))
            one.value = machine->part->options->initial;
        hs_datum items[] = {hs_datum_items(history, pieces[i], &three)[0], one.name, one.value};
        guessed[i] = hs_datum_vector(history, items, HS_COUNT(items));
    }
    hs_guess(guesses, hs_datum_vector(history, guessed, piece_count));
}

const hs_rules hs_multi_register_rules = {
    .name = "multi-register",
    .takes_initial = true,
    .decode = decode,
    .prepare = prepare,
    .step = step,
    .is_useless = is_useless,
    .is_doomed = is_doomed,
    .keep_sources = keep_sources,
    .guess_after = guess_after,
};
