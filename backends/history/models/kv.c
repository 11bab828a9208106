/* SPDX-License-Identifier: Apache-2.0 */
/* kv: get, put and append. No string is ever built. What a key holds matters only while it is the start of
 * something that a get returns, so a state is a length and the run of sorted results that start that way.
 * Everything else is the one state UNREAD, which only a put can leave. */
#include "backends/history/facts.h"
#include "backends/history/records.h"
#include "backends/history/sort.h"

enum {
    GET,
    PUT,
    APPEND,
};

enum {
    UNREAD,
    GETS_AHEAD_MAX = 4,
};

/* A string, or nil as the empty one; or some other datum, to which nothing can be appended. */
typedef struct text {
    hs_datum other;
    const char *bytes;
    size_t length;
    uint32_t number; /* among the distinct results, before they are sorted */
} text;

typedef union prefix {
    struct {
        uint32_t from, to;
        uint64_t length;
    };
    uint64_t words[2];
} prefix;

typedef struct access {
    uint32_t result;  /* of a get: its place among the sorted results */
    uint32_t state;   /* after a put */
    uint32_t fact;    /* that a put of this state happens */
    uint32_t shorter; /* the put of the longest value with which this one's starts, or HS_NONE */
} access;

typedef struct store {
    hs_facts facts; /* the first are one for each key, needed by its gets and given by its puts */
    hs_records *states;
    text *results;
    uint32_t result_count;
    uint32_t *longest_put; /* by result: a put of the longest value with which it starts, or HS_NONE */
    access *accesses;      /* by call */
    uint32_t initial;
} store;

static const char *decode(const hs_part *part, const hs_history_op *operation, hs_call *call) {
    if (hs_datum_is(part->history, operation->function, "get")) {
        hs_call_reads(call, operation);
        return NULL;
    }
    call->given = hs_operation_input(operation);
    call->kind = hs_datum_is(part->history, operation->function, "put") ? PUT : APPEND;
    if (call->kind == PUT)
        return NULL;
    if (!hs_datum_is(part->history, operation->function, "append"))
        return "it has only :get, :put and :append";
    return hs_datum_kind_of(part->history, call->given) == HS_DATUM_STRING ? NULL
                                                                           : "only a string can be appended";
}

static text text_of(const hs_history *history, hs_datum datum) {
    if (hs_datum_kind_of(history, datum) != HS_DATUM_STRING)
        return (text){datum, ""};
    text made = {HS_NIL};
    made.bytes = hs_datum_text(history, datum, &made.length);
    return made;
}

/* Compares what whole has from offset on with piece, and gives 0 if it starts with it. */
static int compare_at(const text *whole, size_t offset, const text *piece) {
    if (whole->other != piece->other)
        return whole->other < piece->other ? -1 : 1;
    size_t rest = whole->length - offset;
    return memcmp(whole->bytes + offset, piece->bytes, HS_MIN(rest, piece->length))
               ?: -(rest < piece->length);
}

static int compare_texts(const void *a, const void *b) {
    return compare_at(a, 0, b) ?: ((const text *)a)->length > ((const text *)b)->length;
}

static prefix prefix_of(const store *self, uint32_t state) {
    prefix found;
    memcpy(&found, hs_records_get(self->states, state), sizeof found);
    return found;
}

static uint32_t extend(const store *self, prefix old, const text *piece) {
    const text *run = self->results + old.from;
    size_t from = HS_FIRST_INDEX(i, old.to - old.from, compare_at(&run[i], old.length, piece) >= 0);
    size_t count =
        HS_FIRST_INDEX(i, old.to - old.from - from, compare_at(&run[from + i], old.length, piece) > 0);
    prefix made = {
        {old.from + (uint32_t)from, old.from + (uint32_t)(from + count), old.length + piece->length}};
    return count ? hs_records_add(self->states, made.words) : UNREAD;
}

static uint32_t state_of(const store *self, const hs_history *history, hs_datum value) {
    text whole = text_of(history, value);
    return extend(self, (prefix){{0, self->result_count}}, &whole);
}

static void sort_results(store *self, const hs_machine *machine) {
    const hs_part *part = machine->part;
    hs_index distinct = {machine->heap};
    self->results = HS_HEAP_NEW(machine->heap, text, part->count);
    for (uint32_t i = 0; i < part->count; i++) {
        if (part->calls[i].kind != GET)
            continue;
        text result = text_of(part->history, part->calls[i].seen);
        result.number = hs_index_add(&distinct, result.length ? part->calls[i].seen : result.other);
        self->accesses[i].result = result.number;
        self->results[result.number] = result;
    }
    self->result_count = distinct.count;
    qsort(self->results, self->result_count, sizeof *self->results, compare_texts);
    uint32_t *places = HS_HEAP_NEW(machine->heap, uint32_t, self->result_count + 1);
    for (uint32_t i = 0; i < self->result_count; i++)
        places[self->results[i].number] = i;
    for (uint32_t i = 0; i < part->count; i++)
        self->accesses[i].result = places[self->accesses[i].result];
}

/* Links each result to the values put that it starts with, longest first. */
static void chain_puts(store *self, const hs_machine *machine) {
    const hs_part *part = machine->part;
    uint64_t *by_length = HS_HEAP_NEW(machine->heap, uint64_t, 2 * (size_t)part->count);
    bool *is_chained = HS_HEAP_NEW(machine->heap, bool, self->states->count);
    size_t count = 0;
    for (uint32_t i = 0; i < part->count; i++) {
        uint32_t state = self->accesses[i].state;
        if (state != UNREAD && !is_chained[state])
            by_length[count++] = prefix_of(self, state).length << 32 | i;
        is_chained[state] = true;
    }
    hs_sort_by_high_half(by_length, by_length + count, count);
    self->longest_put = HS_HEAP_NEW(machine->heap, uint32_t, self->result_count);
    memset(self->longest_put, 0xff, self->result_count * sizeof *self->longest_put);
    for (size_t i = 0; i < count; i++) {
        access *put = &self->accesses[(uint32_t)by_length[i]];
        prefix value = prefix_of(self, put->state);
        put->shorter = self->longest_put[value.from];
        for (uint32_t result = value.from; result < value.to; result++)
            self->longest_put[result] = (uint32_t)by_length[i];
    }
}

static void prepare(hs_machine *machine) {
    const hs_part *part = machine->part;
    store *self = machine->own = HS_HEAP_NEW(machine->heap, store, 1);
    self->accesses = HS_HEAP_NEW(machine->heap, access, part->count);
    self->states = hs_records_new(machine->heap, machine->meter, HS_COUNT((prefix){0}.words));
    hs_records_add(self->states, (prefix){0}.words);
    sort_results(self, machine);
    self->initial = state_of(self, part->history, part->options->initial);

    hs_facts_init(&self->facts, machine, 2 * (size_t)part->count);
    for (uint32_t key = 0; key < part->key_count; key++)
        hs_facts_name(&self->facts, HS_NONE, key);
    for (uint32_t i = 0; i < part->count; i++) {
        access *made = &self->accesses[i];
        if (part->calls[i].kind == GET)
            hs_facts_need(&self->facts, part->calls[i].key, i);
        if (part->calls[i].kind != PUT)
            continue;
        made->state = state_of(self, part->history, part->calls[i].given);
        made->fact = hs_facts_give(&self->facts, hs_facts_name(&self->facts, 0, made->state), i);
        hs_facts_give(&self->facts, part->calls[i].key, i);
    }
    hs_facts_seal(&self->facts);
    chain_puts(self, machine);
}

static uint32_t start(const hs_machine *machine, uint32_t key) {
    return ((const store *)machine->own)->initial;
}

static bool starts_result(const store *self, uint32_t state, uint32_t get) {
    prefix held = prefix_of(self, state);
    return self->accesses[get].result >= held.from && self->accesses[get].result < held.to;
}

static uint32_t step(hs_machine *machine, uint32_t state, uint32_t number) {
    const store *self = machine->own;
    const hs_call *call = &machine->part->calls[number];
    if (call->kind == PUT)
        return self->accesses[number].state;
    prefix held = prefix_of(self, state);
    if (call->kind == APPEND) {
        text piece = text_of(machine->part->history, call->given);
        return extend(self, held, &piece);
    }
    bool matches = starts_result(self, state, number) &&
                   held.length == self->results[self->accesses[number].result].length;
    return matches ? state : HS_NONE;
}

static bool is_useless(const hs_machine *machine, uint32_t call) {
    const store *self = machine->own;
    return machine->part->calls[call].kind == PUT && self->accesses[call].state == UNREAD;
}

static bool is_free(const hs_machine *machine, uint32_t state, uint32_t call) {
    return state == UNREAD && is_useless(machine, call);
}

static bool can_put_start(const store *self, uint32_t get) {
    uint32_t put = self->longest_put[self->accesses[get].result];
    while (put != HS_NONE && !hs_facts_can_restore(&self->facts, self->accesses[put].fact, get))
        put = self->accesses[put].shorter;
    return put != HS_NONE;
}

static bool is_doomed(const hs_machine *machine, uint32_t before, uint32_t after, uint32_t call) {
    const store *self = machine->own;
    if (after == UNREAD && call >= machine->part->required)
        return true;
    hs_calls gets =
        hs_calls_from(hs_facts_needers(&self->facts, machine->part->calls[call].key), machine->first);
    for (uint32_t i = 0, seen = 0; i < gets.count && seen < GETS_AHEAD_MAX; i++) {
        uint32_t get = gets.items[i];
        if (machine->placed[get] || get >= machine->part->required)
            continue;
        seen++;
        if (!starts_result(self, after, get) && !can_put_start(self, get))
            return true;
    }
    return false;
}

/* A get is made of a put that it starts with, or the first value, and then of appends that it contains. */
static void keep_sources(const hs_machine *machine, uint32_t get, hs_selection *selection) {
    const store *self = machine->own;
    const hs_part *part = machine->part;
    if (part->calls[get].kind != GET)
        return;
    const text *result = &self->results[self->accesses[get].result];
    hs_window window = hs_facts_window(&self->facts, part->calls[get].key, get);
    uint32_t longest = self->longest_put[self->accesses[get].result];
    for (uint32_t put = longest; put != HS_NONE; put = self->accesses[put].shorter)
        if (!hs_facts_keep_sources(&self->facts, self->accesses[put].fact, window, selection) &&
            put == longest)
            hs_facts_keep_stale_source(&self->facts, self->accesses[put].fact, window, selection);
    machine->meter->steps += part->count / 8;
    for (uint32_t i = 0; i < part->count; i++) {
        const hs_call *call = &part->calls[i];
        if (call->kind != APPEND || selection->has[i] || call->key != part->calls[get].key ||
            call->invoked >= window.to)
            continue;
        text piece = text_of(part->history, call->given);
        if (memmem(result->bytes, result->length, piece.bytes, piece.length))
            hs_select(selection, i);
    }
}

static void guess_after(const hs_machine *machine, hs_history *history, const uint32_t *order, size_t count,
                        uint32_t get, hs_guesses *guesses) {
    const hs_call *calls = machine->part->calls;
    size_t first = count;
    while (first > 0 &&
           (calls[order[first - 1]].kind != PUT || calls[order[first - 1]].key != calls[get].key))
        first--;
    hs_datum base = first ? calls[order[first - 1]].given : machine->part->options->initial;
    HS_LIST(char) joined = {0};
    text piece = text_of(history, base);
    for (size_t i = first;; i++) {
        HS_LIST_RESERVE(joined, joined.count + piece.length);
        memcpy(joined.items + joined.count, piece.bytes, piece.length);
        joined.count += piece.length;
        if (i == count)
            break;
        bool appends = calls[order[i]].kind == APPEND && calls[order[i]].key == calls[get].key;
        piece = text_of(history, appends ? calls[order[i]].given : HS_NIL);
    }
    hs_guess(guesses, text_of(history, base).other ?: hs_datum_string(history, joined.items, joined.count));
    free(joined.items);
}

const hs_rules hs_kv_rules = {
    .name = "kv",
    .takes_initial = true,
    .decode = decode,
    .prepare = prepare,
    .start = start,
    .step = step,
    .is_useless = is_useless,
    .is_free = is_free,
    .is_doomed = is_doomed,
    .keep_sources = keep_sources,
    .guess_after = guess_after,
};
