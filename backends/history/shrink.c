/* SPDX-License-Identifier: Apache-2.0 */
/* Taking a write out of a history can make it invalid for a new reason, so there are two careful ways.
 *
 * Where the model knows each call's possible sources, only selections that include them are tried. Such a
 * selection is valid whenever the part is, so an invalid one proves the verdict.
 *
 * Otherwise runs of calls are dropped as long as the rest stays invalid with the culprit and valid without
 * it, and keeps the last write of what the culprit saw. */
#include "backends/history/inquiry.h"

enum {
    PAIR_GAP_MAX = 16,
    POLISHED_CALLS_MAX = 64,
    CALLS_PER_POLL = 64,
};

typedef struct shrinker {
    hs_inquiry *inquiry;
    const hs_machine *machine;
    const hs_part *part;
    hs_selection *selection;
    uint32_t culprit;
    hs_selection seeds;     /* calls that have to stay */
    hs_selection candidate; /* becomes the selection if it is invalid */
} shrinker;

static void clear(hs_selection *selection) {
    while (selection->count > 0)
        selection->has[selection->calls[--selection->count]] = false;
}

/* Makes the candidate of the seeds and the calls from `from` to the culprit, with their sources. False if the
 * budget ran out. */
static bool propose(shrinker *self, uint32_t from) {
    hs_selection *candidate = &self->candidate;
    hs_meter *meter = self->machine->meter;
    clear(candidate);
    for (uint32_t i = 0; i < self->seeds.count; i++)
        hs_select(candidate, self->seeds.calls[i]);
    for (uint32_t call = from; call < self->culprit; call++)
        hs_select(candidate, call);
    for (uint32_t i = 0; i < candidate->count; i++) {
        self->part->rules->keep_sources(self->machine, candidate->calls[i], candidate);
        if (i % CALLS_PER_POLL == CALLS_PER_POLL - 1 || i + 1 == candidate->count) {
            if (!hs_inquiry_spend(self->inquiry, meter->steps))
                return false;
            meter->steps = 0;
        }
    }
    return true;
}

static bool accept_if_invalid(shrinker *self) {
    if (hs_ask(self->inquiry, self->candidate.has, HS_NONE, NULL).verdict != HS_HISTORY_INVALID)
        return false;
    hs_selection spare = *self->selection;
    *self->selection = self->candidate;
    self->candidate = spare;
    return true;
}

static bool is_invalid_from(shrinker *self, uint32_t from) {
    return propose(self, from) && accept_if_invalid(self);
}

/* The seeds with the calls from `from` on are invalid, and alone they are not. The cause usually lies just
 * before the culprit, so the search for the latest such start goes outward from there. */
static uint32_t find_latest_start(shrinker *self, uint32_t from) {
    uint32_t valid = self->culprit;
    for (uint32_t stride = 1; valid - from > 1 && self->inquiry->steps_left;
         stride = HS_MIN(2 * stride, valid)) {
        uint32_t start = valid - HS_MIN(stride, (valid - from) / 2);
        *(is_invalid_from(self, start) ? &from : &valid) = start;
    }
    return from;
}

/* A call may be there only for the sake of its source: a read, where the write that it saw would do. */
static void polish(shrinker *self) {
    for (uint32_t tried = self->culprit; tried-- > 0;) {
        if (!self->selection->has[tried])
            continue;
        clear(&self->seeds);
        for (uint32_t i = 0; i < self->selection->count; i++)
            if (self->selection->calls[i] != tried && self->selection->calls[i] <= self->culprit)
                hs_select(&self->seeds, self->selection->calls[i]);
        if (propose(self, self->culprit) && !self->candidate.has[tried])
            accept_if_invalid(self);
    }
}

static void shrink_by_sources(shrinker *self) {
    hs_select(&self->seeds, self->culprit);
    for (uint32_t from = 0;
         !is_invalid_from(self, self->culprit) && from < self->culprit && self->inquiry->steps_left;) {
        from = find_latest_start(self, from);
        hs_select(&self->seeds, from++);
    }
    if (self->selection->count <= POLISHED_CALLS_MAX)
        polish(self);
}

static bool holds(const hs_history *history, hs_datum whole, hs_datum value) {
    size_t count;
    const hs_datum *items = hs_datum_items(history, whole, &count);
    while (count > 0 && items[count - 1] != value)
        count--;
    return whole == value || count > 0;
}

static void pin_writer(shrinker *self, hs_datum value) {
    const hs_call *calls = self->part->calls;
    uint32_t best = HS_NONE;
    for (uint32_t i = 0; value && i < self->part->count; i++)
        if (self->selection->has[i] && i != self->culprit && !calls[i].read_only &&
            calls[i].key == calls[self->culprit].key && (best == HS_NONE || i < self->part->required) &&
            holds(self->part->history, calls[i].given, value))
            best = i;
    if (best != HS_NONE)
        hs_select(&self->seeds, best);
}

static void pin_writers(shrinker *self) {
    hs_datum seen = self->part->calls[self->culprit].seen;
    size_t count;
    const hs_datum *items = hs_datum_items(self->part->history, seen, &count);
    clear(&self->seeds);
    hs_select(&self->seeds, self->culprit);
    pin_writer(self, seen);
    for (size_t i = 0; i < count && hs_inquiry_spend(self->inquiry, self->part->count); i++)
        pin_writer(self, items[i]);
}

static void mark(shrinker *self, const uint32_t *calls, size_t count, bool kept) {
    for (size_t i = 0; i < count; i++)
        self->selection->has[calls[i]] = kept;
}

static bool try_dropping(shrinker *self, const uint32_t *calls, size_t count) {
    const bool *kept = self->selection->has;
    mark(self, calls, count, false);
    if (hs_ask(self->inquiry, kept, HS_NONE, NULL).verdict == HS_HISTORY_INVALID &&
        hs_ask(self->inquiry, kept, self->culprit, NULL).verdict == HS_HISTORY_VALID)
        return true;
    mark(self, calls, count, true);
    return false;
}

/* Lists the calls that may still go, oldest first, so that what stays is close to the culprit. */
static uint32_t list_droppable(shrinker *self) {
    hs_selection *selection = self->selection;
    selection->count = 0;
    for (uint32_t i = 0; i < self->part->count; i++)
        if (selection->has[i] && !self->seeds.has[i])
            selection->calls[selection->count++] = i;
    return selection->count;
}

/* A run that fails may split a pair, such as an acquire and its release, so a shorter one is tried too. */
static bool drop_runs(shrinker *self, uint32_t length) {
    bool dropped = false;
    const uint32_t *calls = self->selection->calls;
    for (uint32_t at = 0, count = list_droppable(self); at < count && self->inquiry->steps_left;
         at += length) {
        uint32_t size = HS_MIN(length, count - at);
        dropped |=
            try_dropping(self, calls + at, size) || (size > 2 && try_dropping(self, calls + at, size - 1));
    }
    return dropped;
}

static bool drop_pair(shrinker *self) {
    const uint32_t *calls = self->selection->calls;
    uint32_t count = list_droppable(self);
    for (uint32_t gap = 1; gap <= PAIR_GAP_MAX; gap++) {
        bool dropped = false;
        for (uint32_t at = 0; at + gap < count && self->inquiry->steps_left; at++)
            if (self->selection->has[calls[at]] && self->selection->has[calls[at + gap]])
                dropped |= try_dropping(self, (uint32_t[]){calls[at], calls[at + gap]}, 2);
        if (dropped)
            return true;
    }
    return false;
}

static void shrink_by_dropping(shrinker *self) {
    pin_writers(self);
    for (uint32_t length = list_droppable(self); length > 1;) {
        drop_runs(self, length);
        length = (HS_MIN(length, list_droppable(self)) + 1) / 2;
    }
    while (drop_runs(self, 1) || drop_pair(self))
        ;
    list_droppable(self);
    for (uint32_t i = 0; i < self->seeds.count; i++)
        self->selection->calls[self->selection->count++] = self->seeds.calls[i];
}

static hs_selection new_selection(hs_heap *heap, size_t count) {
    return (hs_selection){HS_HEAP_NEW(heap, bool, count), HS_HEAP_NEW(heap, uint32_t, count)};
}

void hs_shrink(hs_inquiry *inquiry, const hs_machine *machine, hs_selection *selection) {
    const hs_part *part = &inquiry->part;
    shrinker self = {inquiry, machine, part, selection, part->required - 1};
    self.seeds = new_selection(machine->heap, part->count);
    self.candidate = new_selection(machine->heap, part->count);
    *selection = new_selection(machine->heap, part->count);
    for (uint32_t call = 0; call < part->count; call++)
        hs_select(selection, call);
    if (part->rules->keep_sources)
        shrink_by_sources(&self);
    if (!part->rules->keep_sources || machine->has_loose_sources)
        shrink_by_dropping(&self);
}
