/* SPDX-License-Identifier: Apache-2.0 */
/* Builds the variations and decides them. */
#include "backends/history/inquiry.h"

enum {
    STEPS_EACH_MIN = 1 << 18,
    STEPS_EACH_PER_CALL = 64,
    QUESTIONS_AT_FULL_COST = 24,
    CALLS_PER_STEP = 16, /* looking through calls costs too */
};

void hs_inquiry_init(hs_inquiry *self, hs_checker *checker, const hs_task *task) {
    uint32_t count = task->part.count;
    *self =
        (hs_inquiry){checker, task->part, HS_HEAP_NEW(checker->heap, hs_call, count),
                     HS_HEAP_NEW(checker->heap, hs_call, count), HS_HEAP_NEW(checker->heap, uint32_t, count)};
    self->part.calls = memcpy(self->calls, task->part.calls, count * sizeof *self->calls);
    uint64_t each = STEPS_EACH_MIN + STEPS_EACH_PER_CALL * (uint64_t)count + 2 * task->steps;
    self->steps_each_max = HS_MIN(each, checker->options->steps_max ?: UINT64_MAX);
    self->steps_left = QUESTIONS_AT_FULL_COST * each;
}

bool hs_inquiry_spend(hs_inquiry *self, uint64_t steps) {
    self->steps_left -=
        hs_allowance_poll(&self->checker->allowance) ? self->steps_left : HS_MIN(self->steps_left, steps);
    self->cut_short |= !self->steps_left;
    return self->steps_left > 0;
}

static hs_decision decide(hs_inquiry *self, const hs_part *part, uint32_t *order) {
    if (!self->steps_left)
        return (hs_decision){HS_HISTORY_UNKNOWN};
    hs_meter meter = {&self->checker->allowance, HS_MIN(self->steps_each_max, self->steps_left)};
    hs_decision decision = hs_decide(part, &meter, &self->checker->history->search_heap, order);
    hs_inquiry_spend(self, meter.steps + part->count + self->part.count / CALLS_PER_STEP);
    self->cut_short |= decision.verdict == HS_HISTORY_UNKNOWN;
    return decision;
}

/* A call that is no longer required keeps its result: it happened that way, or has not happened yet. */
static hs_part prefix_of(const hs_part *whole, uint32_t required, hs_call *calls) {
    hs_part part = *whole;
    uint32_t end = required ? hs_part_deadline(whole, required - 1) : 0;
    part.calls = memmove(calls, whole->calls, required * sizeof *calls);
    part.count = part.required = required;
    for (uint32_t i = required; i < whole->count; i++)
        if (!whole->calls[i].read_only && whole->calls[i].invoked < end)
            calls[part.count++] = whole->calls[i];
    return part;
}

hs_history_verdict hs_ask_prefix(hs_inquiry *self, uint32_t required) {
    hs_part part = prefix_of(&self->part, required, self->spare);
    return decide(self, &part, NULL).verdict;
}

void hs_inquiry_narrow(hs_inquiry *self, uint32_t required) {
    self->part = prefix_of(&self->part, required, self->calls);
}

hs_decision hs_ask(hs_inquiry *self, const bool *kept, uint32_t without, uint32_t *order) {
    hs_part part = self->part;
    part.calls = self->spare;
    part.count = part.required = 0;
    for (uint32_t i = 0; i < self->part.count; i++)
        if ((!kept || kept[i]) && i != without) {
            self->origins[part.count] = i;
            self->spare[part.count++] = self->calls[i];
            part.required += i < self->part.required;
        }
    hs_decision decision = decide(self, &part, order);
    for (uint32_t i = 0; order && i < decision.order_count; i++)
        order[i] = self->origins[order[i]];
    return decision;
}

hs_history_verdict hs_ask_instead(hs_inquiry *self, uint32_t place, hs_call call) {
    hs_call real = self->calls[place];
    self->calls[place] = call;
    hs_history_verdict verdict = decide(self, &self->part, NULL).verdict;
    self->calls[place] = real;
    return verdict;
}
