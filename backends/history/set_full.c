/* SPDX-License-Identifier: Apache-2.0 */
/* Jepsen's set-full, in time and memory that grow with the size of the history. Jepsen looks at every
 * element for every read. Here reads are taken latest first, and an element is dropped from the search at
 * the first that lacks it, so each look is paid for by an item of a read or by an element. */
#include <inttypes.h>

#include "backends/history/checker.h"
#include "backends/history/sort.h"

/* Operations, or HS_NONE. */
typedef struct element {
    uint32_t add;     /* the last, since adding an element again starts afresh */
    uint32_t since;   /* the position of its invocation; HS_NONE if it was never added */
    uint32_t known;   /* the first to complete of its add and the reads that hold it */
    uint32_t present; /* the last invoked of the reads that hold it */
    uint32_t absent;  /* the same of those that lack it */
    uint32_t known_at;

    uint32_t counted_in, copies; /* the read being looked at */
    uint32_t duplicated_in, copies_max;
    uint32_t next; /* of the key's elements with no absent yet, in the order of since */
    uint32_t key;
    hs_datum datum;
} element;

typedef HS_LIST(hs_set_full_element) findings;
typedef HS_LIST(uint64_t) latencies;

typedef struct tracker {
    hs_checker *checker;
    const hs_history_op *operations;
    uint32_t operation_count;
    hs_index numbers;
    HS_LIST(element) elements;
    uint32_t *element_of; /* by operation: what it adds, or HS_NONE for a read */
    uint32_t *waiting;    /* by key: the first element with no absent yet */
    bool *has_stable;     /* by key */
    findings lost, never_read, stale, duplicated;
    latencies stable_ms, lost_ms;
    hs_set_full_report *report;
} tracker;

static uint32_t element_number(tracker *self, uint32_t operation, hs_datum datum) {
    uint32_t key = self->checker->keys[operation];
    uint32_t number = hs_index_add(&self->numbers, (uint64_t)key << 32 | datum);
    if (number == self->elements.count)
        HS_LIST_ADD(self->elements, {HS_NONE, HS_NONE, HS_NONE, HS_NONE, HS_NONE, HS_NONE, HS_NONE,
                                     .key = key, .datum = datum});
    return number;
}

/* Reads tend to list elements as they were added, and a table of millions is slow to look things up in. */
static uint32_t member_number(tracker *self, uint32_t read, hs_datum datum, uint32_t likely) {
    const element *one = &self->elements.items[likely];
    bool is_it =
        likely < self->elements.count && one->datum == datum && one->key == self->checker->keys[read];
    return is_it ? likely : element_number(self, read, datum);
}

static const char *take_operation(tracker *self, uint32_t number) {
    const hs_history *history = self->checker->history;
    const hs_history_op *operation = &self->operations[number];
    self->element_of[number] = HS_NONE;
    if (hs_datum_is(history, operation->function, "add")) {
        self->element_of[number] = element_number(self, number, hs_operation_input(operation));
        element *added = &self->elements.items[self->element_of[number]];
        added->add = number;
        added->since = operation->invoked.position;
        return NULL;
    }
    if (!hs_datum_is(history, operation->function, "read"))
        return operation->outcome == HS_HISTORY_FAIL ? NULL : "it has only :add and :read";
    hs_datum_kind kind = hs_datum_kind_of(history, operation->result);
    bool is_listing = kind == HS_DATUM_SET || kind == HS_DATUM_VECTOR || kind == HS_DATUM_NIL;
    return is_listing || operation->outcome != HS_HISTORY_OK ? NULL : "a read must return a set or a vector";
}

static void make_known(element *one, uint32_t operation, uint32_t position) {
    if (position > one->since && position < one->known_at) {
        one->known = operation;
        one->known_at = position;
    }
}

static void take_adds(tracker *self) {
    memset(self->waiting, 0xff, self->checker->result->key_count * sizeof *self->waiting);
    for (uint32_t i = self->operation_count; i-- > 0;) {
        if (self->element_of[i] == HS_NONE)
            continue;
        element *added = &self->elements.items[self->element_of[i]];
        if (self->operations[i].outcome == HS_HISTORY_OK)
            make_known(added, i, self->operations[i].completed.position);
        if (added->add == i) {
            added->next = self->waiting[self->checker->keys[i]];
            self->waiting[self->checker->keys[i]] = self->element_of[i];
        }
    }
}

static void take_members(tracker *self, uint32_t read) {
    size_t count;
    const hs_datum *members = hs_datum_items(self->checker->history, self->operations[read].result, &count);
    uint32_t completed = self->operations[read].completed.position;
    uint32_t next = 0;
    for (size_t i = 0; i < count; i++) {
        next = member_number(self, read, members[i], next) + 1;
        element *one = &self->elements.items[next - 1];
        one->copies = one->counted_in == read ? one->copies + 1 : 1;
        one->counted_in = read;
        if (one->copies > 1 && one->copies >= one->copies_max) {
            one->copies_max = one->copies;
            one->duplicated_in = read;
        }
        make_known(one, read, completed);
        if (one->present == HS_NONE && completed > one->since)
            one->present = read;
    }
}

static void take_absences(tracker *self, uint32_t read) {
    uint32_t completed = self->operations[read].completed.position;
    uint32_t *link = &self->waiting[self->checker->keys[read]];
    while (*link != HS_NONE && self->elements.items[*link].since < completed) {
        element *one = &self->elements.items[*link];
        if (one->counted_in == read) {
            link = &one->next;
        } else {
            one->absent = read;
            *link = one->next;
        }
    }
}

static bool take_reads(tracker *self) {
    for (uint32_t i = self->operation_count, reads = 0; i-- > 0;) {
        if (self->element_of[i] != HS_NONE || self->operations[i].outcome != HS_HISTORY_OK)
            continue;
        if (++reads % 64 == 0 && hs_allowance_poll(&self->checker->allowance))
            return false;
        self->checker->result->judged_count++;
        take_members(self, i);
        take_absences(self, i);
    }
    return true;
}

/* From when the element became known until just after the invocation of read. */
static uint64_t latency_ms(const tracker *self, const element *one, uint32_t read) {
    if (read == HS_NONE || !self->checker->history->has_times)
        return 0;
    __int128 ns =
        (__int128)self->operations[read].invoked.time_ns + 1 - self->operations[one->known].completed.time_ns;
    return ns > 0 ? (uint64_t)(ns / 1000000) : 0;
}

static void judge(tracker *self, const element *one) {
    hs_set_full_element entry = {self->operations[one->add].key, one->datum, one->add, one->known,
                                 one->absent};
    bool missed = one->absent != HS_NONE && self->operations[one->absent].invoked.position > one->known_at;
    self->report->attempt_count++;
    if (one->present != HS_NONE && (one->absent == HS_NONE || one->present > one->absent)) {
        self->has_stable[self->checker->keys[one->add]] = true;
        entry.latency_ms = latency_ms(self, one, one->absent);
        HS_LIST_ADD(self->stable_ms, entry.latency_ms);
        if (self->checker->history->has_times ? entry.latency_ms > 0 : missed)
            HS_LIST_ADD(self->stale, entry);
    } else if (missed) {
        entry.latency_ms = latency_ms(self, one, one->present);
        HS_LIST_ADD(self->lost_ms, entry.latency_ms);
        HS_LIST_ADD(self->lost, entry);
    } else {
        HS_LIST_ADD(self->never_read, entry);
    }
}

/* Sorts by the 64-bit number at the given offset in each item, keeping the order of equal ones. */
static void *sorted_copy(hs_heap *heap, const void *items, size_t count, size_t size, size_t offset,
                         bool descending) {
    uint64_t *order = HS_HEAP_NEW(heap, uint64_t, 2 * count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    for (int shift = 32; shift >= 0; shift -= 32) {
        for (size_t i = 0; i < count; i++) {
            uint64_t number = *(const uint64_t *)((const char *)items + (uint32_t)order[i] * size + offset);
            order[i] = (descending ? ~number : number) << shift >> 32 << 32 | (uint32_t)order[i];
        }
        hs_sort_by_high_half(order, order + count, count);
    }
    char *copy = hs_heap_take(heap, count, size);
    for (size_t i = 0; i < count; i++)
        memcpy(copy + i * size, (const char *)items + (uint32_t)order[i] * size, size);
    return copy;
}

static void find_quantiles(hs_heap *heap, const latencies *all, uint64_t quantiles[5]) {
    static const size_t percents[] = {0, 50, 95, 99, 100};
    const uint64_t *sorted = sorted_copy(heap, all->items, all->count, sizeof *sorted, 0, false);
    for (size_t i = 0; i < HS_COUNT(percents) && all->count > 0; i++)
        quantiles[i] = sorted[HS_MIN(all->count - 1, all->count * percents[i] / 100)];
}

static const hs_set_full_element *kept_copy(hs_heap *heap, const findings *list, size_t *ret_count) {
    hs_set_full_element *copy = HS_HEAP_NEW(heap, hs_set_full_element, list->count);
    for (size_t i = 0; i < list->count; i++)
        copy[i] = list->items[i];
    *ret_count = list->count;
    return copy;
}

static void make_report(tracker *self) {
    hs_heap *heap = self->checker->heap;
    hs_set_full_report *report = self->report = HS_HEAP_NEW(heap, hs_set_full_report, 1);
    for (const element *one = self->elements.items; one < self->elements.items + self->elements.count;
         one++) {
        if (one->add != HS_NONE)
            judge(self, one);
        if (one->copies_max)
            HS_LIST_ADD(self->duplicated, {self->operations[one->duplicated_in].key, one->datum, one->add,
                                           one->duplicated_in, one->duplicated_in, one->copies_max});
    }
    report->stable_count = self->stable_ms.count;
    report->lost = kept_copy(heap, &self->lost, &report->lost_count);
    report->never_read = kept_copy(heap, &self->never_read, &report->never_read_count);
    report->duplicated = kept_copy(heap, &self->duplicated, &report->duplicated_count);
    report->stale_count = self->stale.count;
    report->stale = sorted_copy(heap, self->stale.items, self->stale.count, sizeof *report->stale,
                                offsetof(hs_set_full_element, latency_ms), true);
    find_quantiles(heap, &self->stable_ms, report->stable_latency_ms);
    find_quantiles(heap, &self->lost_ms, report->lost_latency_ms);
    self->checker->result->set_full = report;
}

static void conclude_invalid(tracker *self, const char *reason, const hs_set_full_element *worst,
                             size_t count) {
    hs_checker *checker = self->checker;
    const char *name = HS_BRIEF(checker->history, worst->element);
    hs_conclude(checker, HS_HISTORY_INVALID, reason);
    checker->result->key = worst->key;
    hs_say_operation(checker, worst->read);
    if (worst->copies)
        hs_say(checker, " holds %s %" PRIu32 " times", name, worst->copies);
    else
        hs_say(checker, " lacks %s, which was known at %s", name,
               HS_PLACE(&self->operations[worst->known].completed));
    hs_say(checker, "; %zu %s %s", count, count == 1 ? "element is" : "elements are", reason);
    if (!checker->options->explain)
        return;
    uint32_t present = self->elements.items[element_number(self, worst->read, worst->element)].present;
    uint32_t operations[] = {worst->add, worst->known, worst->read, worst->copies ? HS_NONE : present};
    hs_explanation_new(checker, operations, HS_COUNT(operations), worst->read);
}

static void conclude(tracker *self) {
    hs_checker *checker = self->checker;
    const hs_set_full_report *report = self->report;
    if (report->duplicated_count)
        return conclude_invalid(self, "duplicated", report->duplicated, report->duplicated_count);
    if (report->lost_count)
        return conclude_invalid(self, "lost", report->lost, report->lost_count);
    if (report->stale_count && checker->options->consistency == HS_CONSISTENCY_LINEARIZABLE)
        return conclude_invalid(self, "stale", report->stale, report->stale_count);

    uint32_t unjudged = 0;
    while (unjudged < self->operation_count && self->has_stable[checker->keys[unjudged]])
        unjudged++;
    if (report->stable_count && unjudged == self->operation_count) {
        hs_conclude(checker, HS_HISTORY_VALID, "");
        return hs_say(checker, "no element is lost, and %zu of %zu are stable", report->stable_count,
                      report->attempt_count);
    }
    hs_conclude(checker, HS_HISTORY_UNKNOWN, "nothing-to-judge");
    hs_say(checker, "no element");
    hs_say_key(checker, unjudged < self->operation_count ? self->operations[unjudged].key : HS_NIL);
    hs_say(checker, " is stable; end the history with a read");
}

static void run(tracker *self) {
    for (uint32_t i = 0; i < self->operation_count; i++) {
        const char *objection = take_operation(self, i);
        if (objection)
            return hs_conclude_refused(self->checker, "set-full", i, objection);
    }
    take_adds(self);
    if (!take_reads(self))
        return hs_conclude_halted(self->checker, self->checker->allowance.halt);
    make_report(self);
    conclude(self);
}

void hs_check_set_full(hs_checker *checker) {
    const hs_history *history = checker->history;
    tracker self = {checker, history->operations.items, (uint32_t)history->operations.count, {checker->heap}};
    HS_LIST_RESERVE(self.elements, 1);
    self.element_of = HS_HEAP_NEW(checker->heap, uint32_t, self.operation_count);
    self.waiting = HS_HEAP_NEW(checker->heap, uint32_t, checker->result->key_count);
    self.has_stable = HS_HEAP_NEW(checker->heap, bool, checker->result->key_count);
    run(&self);
    void *lists[] = {self.elements.items,   self.lost.items,      self.never_read.items, self.stale.items,
                     self.duplicated.items, self.stable_ms.items, self.lost_ms.items};
    for (size_t i = 0; i < HS_COUNT(lists); i++)
        free(lists[i]);
}
