/* SPDX-License-Identifier: Apache-2.0 */
/* queue: first in, first out. A state says how many values have left and how many have entered, and has an
 * array of those inside, each at the place where it entered. Values that nobody sees leave are all 0. */
#include "backends/history/models/queue_distinct.h"

#include "backends/history/records.h"

typedef union contents {
    struct {
        uint32_t head, tail, items;
    };
    uint64_t words[2];
} contents;

typedef struct access {
    uint32_t value; /* its fact, or HS_NONE */
    uint32_t ahead; /* of an enqueue: another that has to be placed first, or HS_NONE */
} access;

typedef struct tally {
    uint32_t seen, blind; /* required dequeues that took something; those that nobody saw */
} tally;

typedef struct queues {
    hs_facts values;
    hs_records *states;
    hs_arrays items;
    access *accesses; /* by call */
    tally *tallies;   /* by key */
    bool repeats;
} queues;

static const char *decode(const hs_part *part, const hs_history_op *operation, hs_call *call) {
    if (hs_datum_is(part->history, operation->function, "enqueue")) {
        call->given = hs_operation_input(operation);
        if (operation->outcome == HS_HISTORY_OK && operation->result == HS_FALSE && call->given != HS_FALSE)
            return "an enqueue that did not happen must complete as fail";
        return call->given ? NULL : "nil cannot be enqueued, since it stands for an empty queue";
    }
    hs_call_reads(call, operation);
    call->kind = HS_QUEUE_DEQUEUE;
    call->read_only = call->has_result && !call->seen;
    return hs_datum_is(part->history, operation->function, "dequeue") ? NULL
                                                                      : "it has only :enqueue and :dequeue";
}

static uint32_t only_giver(const queues *self, uint32_t call) {
    hs_calls givers = hs_facts_givers(&self->values, self->accesses[call].value);
    return givers.count == 1 ? givers.items[0] : HS_NONE;
}

/* Values entered in the order in which one process saw them leave. */
static void order_enqueues(queues *self, const hs_machine *machine) {
    const hs_part *part = machine->part;
    hs_index processes = {machine->heap}, takers = {machine->heap};
    uint32_t *last_plus_1 = HS_HEAP_NEW(machine->heap, uint32_t, part->required);
    for (uint32_t call = 0; call < part->required; call++) {
        uint32_t giver = part->calls[call].seen ? only_giver(self, call) : HS_NONE;
        if (giver == HS_NONE)
            continue;
        uint64_t process = hs_index_add(&processes, (uint64_t)hs_part_process(part, call));
        uint32_t *last = &last_plus_1[hs_index_add(&takers, process << 32 | part->calls[call].key)];
        self->accesses[giver].ahead = *last - 1;
        *last = giver + 1;
    }
}

static void link_call(queues *self, const hs_part *part, uint32_t number) {
    const hs_call *call = &part->calls[number];
    access *made = &self->accesses[number];
    *made = (access){HS_NONE, HS_NONE};
    if (call->given)
        made->value =
            hs_facts_give(&self->values, hs_facts_name(&self->values, call->key, call->given), number);
    if (call->seen)
        made->value =
            hs_facts_need(&self->values, hs_facts_name(&self->values, call->key, call->seen), number);
    self->tallies[call->key].seen += call->seen && number < part->required;
    self->tallies[call->key].blind += hs_queue_is_blind(call);
}

static void prepare(hs_machine *machine) {
    const hs_part *part = machine->part;
    queues *self = machine->own = HS_HEAP_NEW(machine->heap, queues, 1);
    self->accesses = HS_HEAP_NEW(machine->heap, access, part->count);
    self->tallies = HS_HEAP_NEW(machine->heap, tally, part->key_count);
    self->items = hs_arrays_new(machine->heap, machine->meter, part->count);
    self->states = hs_records_new(machine->heap, machine->meter, HS_COUNT((contents){0}.words));
    hs_records_add(self->states, (contents){.words = {0}}.words);
    hs_facts_init(&self->values, machine, part->count);
    for (uint32_t call = 0; call < part->count; call++)
        link_call(self, part, call);
    hs_facts_seal(&self->values);
    for (uint32_t value = 0; value < self->values.names.count; value++)
        self->repeats |= hs_facts_givers(&self->values, value).count > 1;
    machine->has_loose_sources = self->repeats;
    order_enqueues(self, machine);
}

static bool is_useless(const hs_machine *machine, uint32_t call) {
    const queues *self = machine->own;
    return machine->part->calls[call].given &&
           hs_facts_needers(&self->values, self->accesses[call].value).count == 0;
}

static contents contents_of(const queues *self, uint32_t state) {
    contents found;
    memcpy(&found, hs_records_get(self->states, state), sizeof found);
    return found;
}

static uint32_t step(hs_machine *machine, uint32_t state, uint32_t number) {
    const queues *self = machine->own;
    const hs_call *call = &machine->part->calls[number];
    contents queue = contents_of(self, state);
    uint32_t item = self->accesses[number].value + 1;
    if (call->given) {
        queue.items =
            hs_arrays_set(&self->items, queue.items, queue.tail++, is_useless(machine, number) ? 0 : item);
        return hs_records_add(self->states, queue.words);
    }
    if (queue.head == queue.tail)
        return call->seen ? HS_NONE : state;
    if (call->has_result && (!call->seen || hs_arrays_get(&self->items, queue.items, queue.head) != item))
        return HS_NONE;
    queue.items = hs_arrays_set(&self->items, queue.items, queue.head++, 0);
    return hs_records_add(self->states, queue.words);
}

static hs_history_verdict decide(hs_machine *machine) {
    const queues *self = machine->own;
    return self->repeats ? HS_HISTORY_UNKNOWN : hs_queue_decide_distinct(machine, &self->values);
}

static bool is_doomed(const hs_machine *machine, uint32_t before, uint32_t after, uint32_t call) {
    const queues *self = machine->own;
    uint32_t ahead = self->accesses[call].ahead;
    if (ahead != HS_NONE && !machine->placed[ahead])
        return true;
    contents queue = contents_of(self, before);
    if (hs_queue_is_blind(&machine->part->calls[call])) {
        uint32_t item = hs_arrays_get(&self->items, queue.items, queue.head);
        return item && hs_facts_givers(&self->values, item - 1).count == 1 &&
               hs_facts_is_missed(&self->values, item - 1);
    }
    /* A value that cannot leave has to enter after all that do. */
    tally counts = self->tallies[machine->part->calls[call].key];
    return !counts.blind && is_useless(machine, call) && queue.tail < counts.seen;
}

static void keep_all(hs_calls calls, hs_selection *selection) {
    for (uint32_t i = 0; i < calls.count; i++)
        hs_select(selection, calls.items[i]);
}

/* A legal order stays legal when everything to do with one value is taken out. */
static void keep_sources(const hs_machine *machine, uint32_t call, hs_selection *selection) {
    const queues *self = machine->own;
    const hs_part *part = machine->part;
    if (self->accesses[call].value == HS_NONE)
        return;
    hs_calls givers = hs_facts_givers(&self->values, self->accesses[call].value);
    hs_calls takers = hs_facts_needers(&self->values, self->accesses[call].value);
    uint32_t leader = (givers.count ? givers : takers).items[0];
    if (call != leader)
        return hs_select(selection, leader);
    keep_all(givers, selection);
    keep_all(takers, selection);
    if (givers.count + hs_calls_from(takers, part->required).count > takers.count)
        for (uint32_t other = part->required; other < part->count; other++)
            if (hs_queue_is_blind(&part->calls[other]) && part->calls[other].key == part->calls[call].key)
                hs_select(selection, other);
}

/* Nothing, or one of the earliest values that no other dequeue accounts for. */
static void guess(const hs_machine *machine, uint32_t call, hs_guesses *guesses) {
    const queues *self = machine->own;
    const hs_part *part = machine->part;
    if (!part->calls[call].has_result)
        return;
    hs_guess(guesses, HS_NIL);
    for (uint32_t other = 0; other < part->count; other++) {
        if (!part->calls[other].given || part->calls[other].key != part->calls[call].key)
            continue;
        hs_calls takers = hs_facts_needers(&self->values, self->accesses[other].value);
        if (hs_facts_givers(&self->values, self->accesses[other].value).count +
                hs_calls_from(takers, part->required).count >
            takers.count)
            hs_guess(guesses, part->calls[other].given);
    }
}

const hs_rules hs_queue_rules = {
    .name = "queue",
    .decode = decode,
    .prepare = prepare,
    .step = step,
    .decide = decide,
    .is_useless = is_useless,
    .is_doomed = is_doomed,
    .keep_sources = keep_sources,
    .guess = guess,
};
