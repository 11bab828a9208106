/* SPDX-License-Identifier: Apache-2.0 */
/* A read of a counter includes every add that was acknowledged before it began, and may include any other
 * that was invoked before it ended. */
#include <inttypes.h>

#include "backends/history/checker.h"

/* Sums of the positive and of the negative amounts, which cannot overflow. */
typedef struct sums {
    __int128 up, down;
} sums;

typedef struct counter {
    sums invoked, acknowledged;
} counter;

typedef struct sweep {
    hs_checker *checker;
    const hs_history_op *operations;
    counter *counters;  /* by key */
    uint32_t *by_event; /* the operation, or HS_NONE if the event does not count */
    sums *at_start;     /* by operation: what was acknowledged when a read began */
    size_t read_count, wrong_count;
    uint32_t culprit;
    __int128 low, high; /* for the culprit */
} sweep;

static bool is_add(const sweep *self, uint32_t operation) {
    return hs_datum_is(self->checker->history, self->operations[operation].function, "add");
}

static hs_datum value_of(const sweep *self, uint32_t number) {
    const hs_history_op *operation = &self->operations[number];
    return is_add(self, number) ? hs_operation_input(operation) : operation->result;
}

static int64_t amount_of(const sweep *self, uint32_t operation) {
    return hs_datum_as_integer(self->checker->history, value_of(self, operation));
}

static const char *take_operation(sweep *self, uint32_t number) {
    const hs_history *history = self->checker->history;
    const hs_history_op *operation = &self->operations[number];
    bool adds = is_add(self, number), is_ok = operation->outcome == HS_HISTORY_OK;
    if (operation->outcome == HS_HISTORY_FAIL)
        return NULL;
    if (!adds && !hs_datum_is(history, operation->function, "read"))
        return "it has only :add and :read";
    if ((adds || is_ok) && hs_datum_kind_of(history, value_of(self, number)) != HS_DATUM_INTEGER)
        return "the value must be an integer";
    if (adds || is_ok)
        self->by_event[operation->invoked.position] = number;
    if (is_ok)
        self->by_event[operation->completed.position] = number;
    return NULL;
}

static void judge_read(sweep *self, uint32_t read, const counter *now) {
    __int128 initial = hs_datum_as_integer(self->checker->history, self->checker->options->initial);
    __int128 low = initial + self->at_start[read].up + now->invoked.down;
    __int128 high = initial + self->at_start[read].down + now->invoked.up;
    self->read_count++;
    if ((amount_of(self, read) < low || amount_of(self, read) > high) && self->wrong_count++ == 0) {
        self->culprit = read;
        self->low = low;
        self->high = high;
    }
}

static void take_event(sweep *self, uint32_t operation, uint32_t position) {
    counter *now = &self->counters[self->checker->keys[operation]];
    bool invokes = self->operations[operation].invoked.position == position;
    if (is_add(self, operation)) {
        sums *sum = invokes ? &now->invoked : &now->acknowledged;
        *(amount_of(self, operation) > 0 ? &sum->up : &sum->down) += amount_of(self, operation);
    } else if (invokes) {
        self->at_start[operation] = now->acknowledged;
    } else {
        judge_read(self, operation, now);
    }
}

/* Keeps every add that could have led toward the value read, and enough acknowledged ones that lead away. */
static hs_history_explanation *explain(const sweep *self) {
    hs_checker *checker = self->checker;
    const hs_history_op *read = &self->operations[self->culprit];
    int away = amount_of(self, self->culprit) < self->low ? 1 : -1;
    __int128 slack = away * ((away > 0 ? self->low : self->high) - amount_of(self, self->culprit));
    uint32_t *kept = HS_HEAP_NEW(checker->heap, uint32_t, checker->history->operations.count);
    size_t count = 0;
    for (uint32_t i = 0; i < checker->history->operations.count; i++) {
        const hs_history_op *add = &self->operations[i];
        if (!is_add(self, i) || add->key != read->key || add->outcome == HS_HISTORY_FAIL)
            continue;
        __int128 amount = away * (__int128)amount_of(self, i);
        bool counts =
            amount > 0 && add->outcome == HS_HISTORY_OK && add->completed.position < read->invoked.position;
        if (counts && amount < slack)
            slack -= amount;
        else if (counts || (amount < 0 && add->invoked.position < read->completed.position))
            kept[count++] = i;
    }
    kept[count++] = self->culprit;
    return hs_explanation_new(checker, kept, count, self->culprit);
}

static int64_t clamped(__int128 number) {
    return (int64_t)HS_MAX(HS_MIN(number, INT64_MAX), INT64_MIN);
}

static void conclude_invalid(const sweep *self) {
    hs_checker *checker = self->checker;
    hs_conclude(checker, HS_HISTORY_INVALID, "out-of-bounds");
    checker->result->key = self->operations[self->culprit].key;
    hs_say_operation(checker, self->culprit);
    hs_say(checker,
           " returned %" PRId64 ", outside %" PRId64 " to %" PRId64 "; %zu of %zu reads %s out of bounds",
           amount_of(self, self->culprit), clamped(self->low), clamped(self->high), self->wrong_count,
           self->read_count, self->wrong_count == 1 ? "is" : "are");
    if (!checker->options->explain)
        return;
    hs_datum *bounds = HS_HEAP_NEW(checker->heap, hs_datum, 2);
    bounds[0] = hs_datum_integer(checker->history, clamped(self->low));
    bounds[1] = hs_datum_integer(checker->history, clamped(self->high));
    hs_history_explanation *made = explain(self);
    made->could_return = bounds;
    made->could_return_count = 2;
}

void hs_check_counter(hs_checker *checker) {
    const hs_history *history = checker->history;
    sweep self = {checker, history->operations.items,
                  HS_HEAP_NEW(checker->heap, counter, checker->result->key_count),
                  HS_HEAP_NEW(checker->heap, uint32_t, history->event_count),
                  HS_HEAP_NEW(checker->heap, sums, history->operations.count)};
    memset(self.by_event, 0xff, history->event_count * sizeof *self.by_event);
    for (uint32_t i = 0; i < history->operations.count; i++) {
        const char *objection = take_operation(&self, i);
        if (objection)
            return hs_conclude_refused(checker, "counter", i, objection);
    }
    for (uint32_t position = 0; position < history->event_count; position++)
        if (self.by_event[position] != HS_NONE)
            take_event(&self, self.by_event[position], position);

    checker->result->judged_count = self.read_count;
    if (self.wrong_count)
        return conclude_invalid(&self);
    hs_conclude(checker, self.read_count ? HS_HISTORY_VALID : HS_HISTORY_UNKNOWN,
                self.read_count ? "" : "nothing-to-judge");
    hs_say(checker, self.read_count ? "every read is within bounds" : "no read succeeded");
}
