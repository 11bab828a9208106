/* SPDX-License-Identifier: Apache-2.0 */
/* Values are the numbers from 1; kv spells them as letters. */
#include "tests/unit/history/oracle.h"

#include <stdio.h>
#include <string.h>

#include "protocol/base/macro.h"

enum {
    ITEMS_MAX = 62, /* clients leave a full object alone */
    CELLS = 3,
    PAST_STATES = 4,
};

const char *const subject_names[] = {"register", "cas-register", "multi-register", "kv",
                                     "set",      "queue",        "mutex",          "stack"};

typedef struct object {
    size_t count;
    hs_datum items[ITEMS_MAX];
} object;

static bool is(const hs_history *history, const hs_history_op *operation, const char *name) {
    return hs_datum_is(history, operation->function, name);
}

static hs_datum take(object *self, size_t at) {
    hs_datum item = self->items[at];
    memmove(&self->items[at], &self->items[at + 1], (--self->count - at) * sizeof item);
    self->items[self->count] = HS_NIL;
    return item;
}

static hs_datum apply_transaction(hs_history *history, object *self, hs_datum transaction) {
    size_t count, three;
    const hs_datum *pieces = hs_datum_items(history, transaction, &count);
    hs_datum done[CELLS];
    for (size_t i = 0; i < count; i++) {
        const hs_datum *piece = hs_datum_items(history, pieces[i], &three);
        hs_datum *cell = &self->items[hs_datum_as_integer(history, piece[1])];
        if (hs_datum_is(history, piece[0], "write"))
            *cell = piece[2];
        done[i] = hs_datum_vector(history, (hs_datum[]){piece[0], piece[1], *cell}, 3);
    }
    return hs_datum_vector(history, done, count);
}

static hs_datum apply_kv(hs_history *history, object *self, const hs_history_op *operation) {
    if (is(history, operation, "put"))
        self->count = 0;
    if (!is(history, operation, "get"))
        return self->items[self->count++] = operation->argument;
    char text[ITEMS_MAX * 16] = "";
    size_t length = 0;
    for (size_t i = 0; i < self->count; i++)
        length +=
            snprintf(text + length, sizeof text - length, "%s", hs_datum_text(history, self->items[i], NULL));
    return hs_datum_string(history, text, length);
}

static hs_datum apply_set(hs_history *history, object *self, const hs_history_op *operation) {
    if (is(history, operation, "read"))
        return hs_datum_set(history, self->items, self->count);
    size_t at = 0;
    while (at < self->count && self->items[at] != operation->argument)
        at++;
    bool present = at < self->count, adds = is(history, operation, "add");
    if (adds && !present)
        self->items[self->count++] = operation->argument;
    if (is(history, operation, "remove") && present)
        take(self, at);
    return present != adds ? HS_TRUE : HS_FALSE;
}

/* Returns false if the operation has to wait or to fail. */
static bool apply(hs_history *history, subject_kind subject, object *self, const hs_history_op *operation,
                  hs_datum *result) {
    size_t two;
    *result = operation->argument;
    if (subject == MULTI_REGISTER) {
        *result = apply_transaction(history, self, operation->argument);
    } else if (subject == KV || subject == SET) {
        *result = (subject == KV ? apply_kv : apply_set)(history, self, operation);
    } else if (subject == MUTEX) {
        if (self->count == is(history, operation, "acquire"))
            return false;
        self->count = !self->count;
    } else if (subject == QUEUE || subject == STACK) {
        if (operation->argument)
            self->items[self->count++] = operation->argument;
        else if (self->count > 0 && is(history, operation, "peek"))
            *result = self->items[self->count - 1];
        else if (self->count > 0)
            *result = take(self, subject == QUEUE ? 0 : self->count - 1);
    } else if (is(history, operation, "cas")) {
        const hs_datum *pair = hs_datum_items(history, operation->argument, &two);
        if (self->items[0] != pair[0])
            return false;
        self->items[0] = pair[1];
    } else {
        *result = self->items[0] = is(history, operation, "write") ? operation->argument : self->items[0];
    }
    return true;
}

/* ---- Judging ---- */

typedef struct world {
    object objects[KEYS_MAX];
} world;

static bool happens(hs_history *history, subject_kind subject, world *state, const hs_history_op *operation) {
    hs_datum result;
    if (!apply(history, subject, &state->objects[hs_datum_as_integer(history, operation->key)], operation,
               &result))
        return false;
    bool only_echoes = subject == SET && operation->argument && operation->result == operation->argument;
    return operation->outcome != HS_HISTORY_OK || only_echoes || result == operation->result;
}

typedef struct trial {
    hs_history *history;
    subject_kind subject;
    bool sequential;
    const hs_history_op *operations;
    size_t count;
} trial;

static bool has_to_wait(const trial *self, const hs_history_op *later, uint64_t placed) {
    for (size_t i = 0; i < self->count; i++) {
        const hs_history_op *earlier = &self->operations[i];
        if (!(placed >> i & 1) && earlier->outcome == HS_HISTORY_OK &&
            earlier->completed.position < later->invoked.position &&
            (!self->sequential || earlier->process == later->process))
            return true;
    }
    return false;
}

static bool can_finish(const trial *self, const world *state, uint64_t placed) {
    bool finished = true;
    for (size_t i = 0; i < self->count; i++)
        finished &= self->operations[i].outcome != HS_HISTORY_OK || placed >> i & 1;
    for (size_t i = 0; i < self->count && !finished; i++) {
        const hs_history_op *operation = &self->operations[i];
        if (placed >> i & 1 || operation->outcome == HS_HISTORY_FAIL || has_to_wait(self, operation, placed))
            continue;
        world next = *state;
        finished = happens(self->history, self->subject, &next, operation) &&
                   can_finish(self, &next, placed | UINT64_C(1) << i);
    }
    return finished;
}

bool oracle_accepts(hs_history *history, subject_kind subject, bool sequential,
                    const hs_history_op *operations, size_t count) {
    return can_finish(&(trial){history, subject, sequential, operations, count}, &(world){0}, 0);
}

bool oracle_accepts_order(hs_history *history, subject_kind subject, const uint32_t *order, size_t count) {
    world state = {0};
    for (size_t i = 0; i < count; i++)
        if (!happens(history, subject, &state, hs_history_operation(history, order[i])))
            return false;
    return true;
}

/* ---- Recording ---- */

typedef struct client {
    int64_t process;
    enum {
        IDLE,
        WAITING,
        SERVED,
    } stage;
    hs_history_op operation;
} client;

typedef struct recorder {
    hs_history *history;
    const workload *load;
    hs_rng *rng;
    world state, past[PAST_STATES];
    unsigned invoked, waiting, served, values;
} recorder;

static unsigned below(const recorder *self, unsigned count) {
    return (unsigned)hs_rng_below(self->rng, count);
}

/* With distinct values, one that is not new is one of the latest. */
static hs_datum pick_value(recorder *self, bool is_new) {
    unsigned count = self->load->value_count;
    unsigned number = count    ? below(self, count)
                      : is_new ? self->values++
                               : self->values - below(self, HS_MIN(self->values, 3) + 1);
    if (self->load->subject != KV)
        return hs_datum_integer(self->history, number + 1);
    static const char *const ambiguous[] = {"a", "aa", "b", "ab", ""};
    char text[16];
    snprintf(text, sizeof text, "%u,", number);
    const char *chosen = count ? ambiguous[number % HS_COUNT(ambiguous)] : text;
    return hs_datum_string(self->history, chosen, strlen(chosen));
}

static hs_datum pick_transaction(recorder *self) {
    hs_datum pieces[CELLS];
    size_t count = 1 + below(self, CELLS);
    for (size_t i = 0; i < count; i++) {
        const char *name = below(self, 2) ? "read" : "write";
        hs_datum piece[3] = {hs_datum_keyword(self->history, name, strlen(name))};
        piece[1] = hs_datum_integer(self->history, below(self, CELLS));
        piece[2] = *name == 'w' ? pick_value(self, true) : HS_NIL;
        pieces[i] = hs_datum_vector(self->history, piece, 3);
    }
    return hs_datum_vector(self->history, pieces, count);
}

static hs_datum pick_argument(recorder *self, const char *function) {
    if (strcmp(function, "txn") == 0)
        return pick_transaction(self);
    if (strcmp(function, "cas") == 0) {
        hs_datum old = pick_value(self, false);
        return hs_datum_vector(self->history, (hs_datum[]){old, pick_value(self, true)}, 2);
    }
    if (strstr("remove contains", function))
        return pick_value(self, false);
    return strstr("write put append add enqueue push", function) ? pick_value(self, true) : HS_NIL;
}

static void invoke(recorder *self, client *one) {
    static const char *const functions[][6] = {
        [REGISTER] = {"read", "write", "read", "write", "read", "write"},
        [CAS_REGISTER] = {"read", "write", "cas", "read", "write", "cas"},
        [MULTI_REGISTER] = {"txn", "txn", "txn", "txn", "txn", "txn"},
        [KV] = {"get", "get", "get", "put", "append", "append"},
        [SET] = {"add", "add", "remove", "contains", "contains", "read"},
        [QUEUE] = {"enqueue", "dequeue", "enqueue", "dequeue", "enqueue", "dequeue"},
        [MUTEX] = {"acquire", "release", "acquire", "release", "acquire", "release"},
        [STACK] = {"push", "pop", "push", "pop", "push", "peek"},
    };
    const char *function = functions[self->load->subject][below(self, 6)];
    hs_datum key = self->load->key_count > 1
                       ? hs_datum_integer(self->history, below(self, self->load->key_count))
                       : HS_NIL;
    hs_history_invoke(self->history, one->process, function, key, pick_argument(self, function));
    one->operation = *hs_history_operation(self->history, hs_history_count(self->history) - 1);
    one->stage = WAITING;
    self->invoked++;
    self->waiting++;
}

static void serve(recorder *self, client *one) {
    hs_history_op *operation = &one->operation;
    size_t key = hs_datum_as_integer(self->history, operation->key);
    self->past[self->served++ % PAST_STATES] = self->state;
    world *state =
        below(self, 1000) < self->load->stale_chance ? &self->past[below(self, PAST_STATES)] : &self->state;
    bool is_full = operation->argument && state->objects[key].count == ITEMS_MAX &&
                   !is(self->history, operation, "remove") && !is(self->history, operation, "put");
    bool times_out = below(self, 1000) < self->load->info_chance;
    bool done =
        !is_full && below(self, 1000) >= (times_out ? 500 : self->load->fail_chance) &&
        apply(self->history, self->load->subject, &state->objects[key], operation, &operation->result);
    if (self->load->subject == SET && !is(self->history, operation, "contains") && operation->argument &&
        below(self, 2))
        operation->result = operation->argument;
    operation->outcome = times_out ? HS_HISTORY_INFO : done ? HS_HISTORY_OK : HS_HISTORY_FAIL;
    one->stage = SERVED;
}

/* After a timeout a client may fall silent, come back under a new number, or carry on. */
static void complete(recorder *self, client *one) {
    unsigned sequel = one->operation.outcome == HS_HISTORY_INFO ? below(self, 3) : 2;
    if (sequel > 0)
        hs_history_add(self->history, &(hs_history_event){HS_HISTORY_VERSION, one->operation.outcome,
                                                          one->process, .value = one->operation.result});
    one->process += sequel < 2 ? PROCESSES_MAX : 0;
    one->stage = IDLE;
    self->waiting--;
}

void record_workload(hs_history *history, const workload *load, hs_rng *rng) {
    recorder self = {history, load, rng};
    client clients[PROCESSES_MAX] = {0};
    for (unsigned i = 0; i < load->process_count; i++)
        clients[i] = (client){i};
    while (self.invoked < load->operation_count || self.waiting > 0) {
        client *one = &clients[below(&self, load->process_count)];
        if (one->stage != IDLE)
            (one->stage == WAITING ? serve : complete)(&self, one);
        else if (self.invoked < load->operation_count)
            invoke(&self, one);
    }
}

/* ---- A model of one's own ---- */

static bool stack_step(void *state, const hs_history *history, const hs_history_op *operation) {
    object *stack = state;
    if (is(history, operation, "push")) {
        if (stack->count == ITEMS_MAX)
            return false;
        stack->items[stack->count++] = operation->argument;
        return true;
    }
    hs_datum top = stack->count ? stack->items[stack->count - 1] : HS_NIL;
    if (stack->count && is(history, operation, "pop"))
        stack->items[--stack->count] = HS_NIL;
    return operation->outcome != HS_HISTORY_OK || operation->result == top;
}

static bool stack_is_read_only(const hs_history *history, const hs_history_op *operation) {
    return is(history, operation, "peek");
}

hs_history_options options_for(subject_kind subject, hs_consistency consistency) {
    static const hs_history_model stack = {HS_HISTORY_VERSION, sizeof(object), .step = stack_step,
                                           .is_read_only = stack_is_read_only};
    return (hs_history_options){HS_HISTORY_VERSION, subject == STACK ? NULL : subject_names[subject],
                                subject == STACK ? &stack : NULL, consistency, .explain = true};
}
