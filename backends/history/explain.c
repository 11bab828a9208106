/* SPDX-License-Identifier: Apache-2.0 */
/* The culprit is the first call to return for which there is no place. What came after it plays no part. */
#include "backends/history/explain.h"

#include "backends/history/inquiry.h"

enum {
    POSITIONS_MAX = 32, /* at which the culprit's result is worked out */
    RESULTS_SAID_MAX = 3,
    SUSPECTS_MAX = 64,
};

typedef struct explainer {
    hs_inquiry inquiry;
    hs_checker *checker;
    const hs_part *part;
    hs_machine machine;
    hs_selection selection;
    uint32_t culprit;
    uint32_t *order;
    hs_guesses *findings; /* what the culprit could have seen */
} explainer;

/* Whether the first `length` calls are invalid narrows the bounds, if it lies between them. */
static void try_prefix(hs_inquiry *inquiry, uint32_t length, uint32_t *valid, uint32_t *invalid) {
    if (length > *valid && length < *invalid)
        *(hs_ask_prefix(inquiry, length) == HS_HISTORY_INVALID ? invalid : valid) = length;
}

/* The culprit is usually the search's suspect, or else a little after where it stopped. */
static uint32_t shortest_invalid_prefix(hs_inquiry *inquiry, const hs_decision *decision) {
    uint32_t valid = decision->placeable, invalid = inquiry->part.required;
    try_prefix(inquiry, decision->suspect, &valid, &invalid);
    try_prefix(inquiry, decision->suspect - 1, &valid, &invalid);
    for (uint32_t stride = 1; invalid - valid > 1; stride = HS_MIN(2 * stride, invalid))
        try_prefix(inquiry, valid + HS_MIN(stride, (invalid - valid) / 2), &valid, &invalid);
    return invalid;
}

/* Without real time the last call may well be a write, and a read says more. */
static void blame_a_read(explainer *self) {
    uint32_t suspects = 0;
    for (uint32_t call = self->part->required; call-- > 0 && suspects < SUSPECTS_MAX;) {
        if (!self->selection.has[call] || !self->part->calls[call].has_result)
            continue;
        suspects++;
        if (hs_ask(&self->inquiry, self->selection.has, call, NULL).verdict == HS_HISTORY_VALID) {
            self->culprit = call;
            return;
        }
    }
}

static bool must_precede(const hs_part *part, uint32_t a, uint32_t b) {
    return a < part->required && part->calls[a].returned < part->calls[b].invoked &&
           (!part->sequential || hs_part_process(part, a) == hs_part_process(part, b));
}

static void guess_along_an_order(explainer *self, hs_guesses *guesses) {
    hs_decision decision = hs_ask(&self->inquiry, NULL, self->culprit, self->order);
    if (decision.verdict != HS_HISTORY_VALID)
        return;
    uint32_t first = decision.order_count;
    while (first > 0 && !must_precede(self->part, self->order[first - 1], self->culprit))
        first--;
    for (uint32_t count = first, tried = 0; count <= decision.order_count && tried < POSITIONS_MAX; count++) {
        if (count > first && self->part->calls[self->order[count - 1]].read_only)
            continue;
        tried++;
        self->part->rules->guess_after(&self->machine, self->checker->history, self->order, count,
                                       self->culprit, guesses);
    }
}

static bool could_see(explainer *self, hs_datum seen) {
    hs_call call = self->part->calls[self->culprit];
    if (seen == call.seen)
        return false;
    if (call.has_result) {
        hs_history_op operation = self->checker->history->operations.items[call.operation];
        operation.result = seen;
        call = (hs_call){call.operation, call.invoked, call.returned, call.key};
        if (self->part->rules->decode(self->part, &operation, &call))
            return false;
    } else {
        call.seen = seen;
    }
    return hs_ask_instead(&self->inquiry, self->culprit, call) == HS_HISTORY_VALID;
}

static void verify(explainer *self, const hs_guesses *guesses) {
    for (size_t i = 0; i < guesses->count; i++)
        if (could_see(self, guesses->items[i]))
            hs_guess(self->findings, guesses->items[i]);
}

static void find_alternatives(explainer *self) {
    const hs_rules *rules = self->part->rules;
    hs_guesses nearby = {0}, along = {0};
    self->findings = HS_HEAP_NEW(self->checker->heap, hs_guesses, 1);
    if (rules->guess)
        rules->guess(&self->machine, self->culprit, &nearby);
    verify(self, &nearby);
    if (self->findings->count == 0 && rules->guess_after && self->part->calls[self->culprit].has_result)
        guess_along_an_order(self, &along);
    verify(self, &along);
}

static hs_datum first_missing(hs_checker *checker, hs_datum from, hs_datum in) {
    size_t count;
    hs_index present = {checker->heap};
    const hs_datum *items = hs_datum_items(checker->history, in, &count);
    for (size_t i = 0; i < count; i++)
        hs_index_add(&present, items[i]);
    items = hs_datum_items(checker->history, from, &count);
    for (size_t i = 0; i < count; i++)
        if (hs_index_find(&present, items[i]) == HS_NONE)
            return items[i];
    return HS_NIL;
}

/* Two long sets look alike once they are cut short. */
static void say_difference(hs_checker *checker, hs_datum seen, hs_datum possible) {
    hs_datum lacking = first_missing(checker, possible, seen), extra = first_missing(checker, seen, possible);
    if (lacking || extra)
        hs_say(checker, ", %s %s", lacking ? "with" : "without",
               HS_BRIEF(checker->history, lacking ?: extra));
}

static void say_why(explainer *self) {
    hs_checker *checker = self->checker;
    const hs_call *call = &self->part->calls[self->culprit];
    const hs_guesses *findings = self->findings;
    hs_say_operation(checker, call->operation);
    hs_say(checker, " cannot be placed");
    if (call->has_result)
        hs_say(checker, ": it returned %s", HS_BRIEF(checker->history, call->seen));
    if (self->part->rules == &hs_mutex_rules)
        hs_say(checker, ": the mutex is %s", call->seen == HS_TRUE ? "not held" : "held");
    if (findings->count == 0)
        return;
    hs_say(checker, call->has_result ? ", and could have returned " : ": it could have found ");
    if (self->part->rules == &hs_set_rules && call->read_only && call->seen != HS_TRUE &&
        call->seen != HS_FALSE) {
        hs_say(checker, "%s", HS_BRIEF(checker->history, findings->items[0]));
        return say_difference(checker, call->seen, findings->items[0]);
    }
    size_t said = HS_MIN(findings->count, RESULTS_SAID_MAX + 1);
    for (size_t i = 0; i < said; i++)
        hs_say(checker, "%s%s",
               i == 0         ? ""
               : i + 1 < said ? ", "
                              : " or ",
               i + 1 == said && said < findings->count ? "others"
                                                       : HS_BRIEF(checker->history, findings->items[i]));
}

static void to_operations(const hs_part *part, uint32_t *calls, size_t count) {
    for (size_t i = 0; i < count; i++)
        calls[i] = part->calls[calls[i]].operation;
}

static void publish(explainer *self, uint32_t order_count) {
    const hs_call *culprit = &self->part->calls[self->culprit];
    to_operations(self->part, self->selection.calls, self->selection.count);
    to_operations(self->part, self->order, order_count);
    hs_history_explanation *made =
        hs_explanation_new(self->checker, self->selection.calls, self->selection.count, culprit->operation);
    made->order = self->order;
    made->order_count = order_count;
    made->could_return = self->findings->items;
    made->could_return_count = culprit->has_result ? self->findings->count : 0;
    made->complete = !self->inquiry.cut_short;
}

void hs_explain(hs_checker *checker, const hs_task *task) {
    explainer self = {.checker = checker, .part = &self.inquiry.part};
    hs_inquiry_init(&self.inquiry, checker, task);
    hs_inquiry_narrow(&self.inquiry, shortest_invalid_prefix(&self.inquiry, &task->decision));
    self.culprit = self.part->required - 1;
    self.order = HS_HEAP_NEW(checker->heap, uint32_t, self.part->count);

    /* A model that could not finish preparing would name the wrong sources. It takes no more memory than
     * it had for the verdict. */
    hs_allowance unlimited;
    hs_allowance_init(&unlimited, &(hs_history_options){.memory_bytes_max = UINT64_MAX});
    hs_meter meter = {&unlimited};
    self.machine = (hs_machine){self.part, checker->heap, &meter};
    self.part->rules->prepare(&self.machine);

    hs_shrink(&self.inquiry, &self.machine, &self.selection);
    if (self.part->sequential)
        blame_a_read(&self);
    find_alternatives(&self);
    say_why(&self);
    publish(&self, hs_ask(&self.inquiry, self.selection.has, self.culprit, self.order).order_count);
    hs_meter_done(&meter);
}
