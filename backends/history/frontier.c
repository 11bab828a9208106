/* SPDX-License-Identifier: Apache-2.0 */
/* Placing a call and taking it back cost as much as there are calls open at once, however long the history.
 */
#include "backends/history/frontier.h"

#include "backends/history/hash.h"
#include "backends/history/sort.h"

static void insert(hs_sorted *sorted, uint32_t item) {
    uint32_t at = sorted->count++;
    for (; at > 0 && sorted->items[at - 1] > item; at--)
        sorted->items[at] = sorted->items[at - 1];
    sorted->items[at] = item;
}

static void delete (hs_sorted *sorted, uint32_t item) {
    uint32_t at = --sorted->count;
    for (uint32_t moved = sorted->items[at]; moved != item;) {
        uint32_t next = sorted->items[--at];
        sorted->items[at] = moved;
        moved = next;
    }
}

static void enable(hs_frontier *self, uint32_t call) {
    if (call < self->part->required)
        return insert(&self->ready, call);
    hs_stock *stock = &self->stocks[self->likeness[call]];
    if (stock->ready == stock->used)
        insert(&self->stocked, self->likeness[call]);
    self->members[stock->start + stock->ready++] = call;
}

static void disable(hs_frontier *self, uint32_t call) {
    if (call < self->part->required)
        return delete (&self->ready, call);
    hs_stock *stock = &self->stocks[self->likeness[call]];
    if (--stock->ready == stock->used)
        delete (&self->stocked, self->likeness[call]);
}

static void set_name(hs_frontier *self, uint32_t number) {
    self->name[0] = (uint64_t)number << 32;
}

static void flip_bit(hs_frontier *self, uint32_t call) {
    self->name[1 + self->bit[call] / 64] ^= UINT64_C(1) << self->bit[call] % 64;
}

static void enable_invoked(hs_frontier *self) {
    uint32_t first = self->machine->first;
    uint32_t now = first < self->part->required ? self->part->calls[first].returned : 0;
    while (self->next_invocation < self->invocation_count &&
           self->by_invocation[self->next_invocation] >> 32 < now)
        enable(self, (uint32_t)self->by_invocation[self->next_invocation++]);
    set_name(self, first);
}

static uint32_t advance_in_time(hs_frontier *self, hs_placing placing) {
    uint32_t earlier = self->next_invocation;
    flip_bit(self, placing.call);
    for (uint32_t call = placing.first; call < self->machine->first; call++)
        flip_bit(self, call);
    enable_invoked(self);
    return earlier;
}

static void retreat_in_time(hs_frontier *self, hs_placing placing) {
    while (self->next_invocation > placing.earlier)
        disable(self, (uint32_t)self->by_invocation[--self->next_invocation]);
    for (uint32_t call = placing.first; call < self->machine->first; call++)
        flip_bit(self, call);
    flip_bit(self, placing.call);
    set_name(self, placing.first);
}

static uint32_t advance_in_process(hs_frontier *self, uint32_t call) {
    uint32_t earlier = self->name[0] >> 32;
    for (uint32_t next = self->follower[call]; next != HS_NONE; next = self->next_follower[next])
        enable(self, next);
    set_name(self, hs_arrays_set(&self->progress, earlier, self->process[call], call + 1));
    return earlier;
}

static void retreat_in_process(hs_frontier *self, hs_placing placing) {
    for (uint32_t next = self->follower[placing.call]; next != HS_NONE; next = self->next_follower[next])
        disable(self, next);
    set_name(self, placing.earlier);
}

hs_placing hs_frontier_place(hs_frontier *self, uint32_t call) {
    hs_machine *machine = self->machine;
    hs_placing placing = {call, machine->first};
    machine->placed[call] = true;
    if (call >= self->part->required) {
        hs_stock *stock = &self->stocks[self->likeness[call]];
        if (++stock->used == stock->ready)
            delete (&self->stocked, self->likeness[call]);
        return placing;
    }
    delete (&self->ready, call);
    while (machine->first < self->part->required && machine->placed[machine->first])
        machine->first++;
    placing.earlier =
        self->part->sequential ? advance_in_process(self, call) : advance_in_time(self, placing);
    return placing;
}

void hs_frontier_unplace(hs_frontier *self, hs_placing placing) {
    self->machine->placed[placing.call] = false;
    if (placing.call >= self->part->required) {
        hs_stock *stock = &self->stocks[self->likeness[placing.call]];
        if (stock->used-- == stock->ready)
            insert(&self->stocked, self->likeness[placing.call]);
        return;
    }
    (self->part->sequential ? retreat_in_process : retreat_in_time)(self, placing);
    self->machine->first = placing.first;
    insert(&self->ready, placing.call);
}

static uint32_t *new_numbers(const hs_frontier *self, size_t count) {
    return HS_HEAP_NEW(self->machine->heap, uint32_t, count);
}

static void sort_by_invocation(hs_frontier *self) {
    const hs_part *part = self->part;
    uint64_t *items = self->by_invocation =
        HS_HEAP_NEW(self->machine->heap, uint64_t, 2 * (size_t)part->count);
    for (uint32_t call = 0; call < part->count; call++)
        if (call < part->required || !part->rules->is_useless ||
            !part->rules->is_useless(self->machine, call))
            items[self->invocation_count++] = (uint64_t)part->calls[call].invoked << 32 | call;
    hs_sort_by_high_half(items, items + part->count, self->invocation_count);
}

static bool are_alike(const hs_call *a, const hs_call *b) {
    return a->given == b->given && a->seen == b->seen && a->key == b->key && a->kind == b->kind &&
           a->has_result == b->has_result;
}

/* A likeness is the number of the first such call. */
static void find_likenesses(hs_frontier *self) {
    const hs_part *part = self->part;
    uint32_t mask = UINT32_MAX >> (__builtin_clz(part->count | 1) - 1);
    uint32_t *slots = new_numbers(self, (size_t)mask + 1);
    self->likeness = new_numbers(self, part->count);
    for (uint32_t number = 0; number < part->count; number++) {
        const hs_call *call = &part->calls[number];
        self->likeness[number] = number;
        if (call->read_only || part->rules->calls_differ)
            continue;
        uint32_t at =
            (uint32_t)hs_hash_word(hs_hash_word(call->key, (uint64_t)call->given << 32), call->seen);
        while (slots[at & mask] && !are_alike(call, &part->calls[slots[at & mask] - 1]))
            at++;
        slots[at & mask] = slots[at & mask] ?: number + 1;
        self->likeness[number] = slots[at & mask] - 1;
    }
}

static void make_stocks(hs_frontier *self) {
    const hs_part *part = self->part;
    if (part->count == part->required)
        return;
    self->stocks = HS_HEAP_NEW(self->machine->heap, hs_stock, part->count);
    for (uint32_t i = 0; i < self->invocation_count; i++)
        if ((uint32_t)self->by_invocation[i] >= part->required)
            self->stocks[self->likeness[(uint32_t)self->by_invocation[i]]].start++;
    for (uint32_t i = 0; i < part->count; i++) {
        uint32_t size = self->stocks[i].start;
        self->stocks[i].start = self->member_count;
        self->member_count += size;
    }
    self->members = new_numbers(self, self->member_count);
    self->stocked.items = new_numbers(self, self->member_count);
}

static void start_in_time(hs_frontier *self) {
    const hs_part *part = self->part;
    uint32_t *free_bits = new_numbers(self, part->required);
    uint32_t free_count = 0, bit_count = 0, returned = 0;
    self->bit = new_numbers(self, part->required);
    for (uint32_t i = 0; i < self->invocation_count; i++) {
        uint32_t call = (uint32_t)self->by_invocation[i];
        if (call >= part->required)
            continue;
        while (part->calls[returned].returned < part->calls[call].invoked)
            free_bits[free_count++] = self->bit[returned++];
        self->bit[call] = free_count ? free_bits[--free_count] : bit_count++;
    }
    self->name_width = 1 + (bit_count + 63) / 64;
    self->name = HS_HEAP_NEW(self->machine->heap, uint64_t, self->name_width);
    enable_invoked(self);
}

/* A call follows the last required call before it in its process. */
static void start_in_processes(hs_frontier *self) {
    const hs_part *part = self->part;
    hs_index processes = {self->machine->heap};
    uint32_t *last = memset(new_numbers(self, part->count), 0xff, part->count * sizeof *last);
    self->follower = memset(new_numbers(self, part->count), 0xff, part->count * sizeof *last);
    self->next_follower = new_numbers(self, part->count);
    self->process = new_numbers(self, part->count);
    for (uint32_t i = 0; i < self->invocation_count; i++) {
        uint32_t call = (uint32_t)self->by_invocation[i];
        uint32_t process = self->process[call] =
            hs_index_add(&processes, (uint64_t)hs_part_process(part, call));
        if (last[process] == HS_NONE) {
            enable(self, call);
        } else {
            self->next_follower[call] = self->follower[last[process]];
            self->follower[last[process]] = call;
        }
        if (call < part->required)
            last[process] = call;
    }
    self->progress = hs_arrays_new(self->machine->heap, self->machine->meter, processes.count);
    self->name_width = 1;
    self->name = HS_HEAP_NEW(self->machine->heap, uint64_t, 1);
}

void hs_frontier_init(hs_frontier *self, hs_machine *machine) {
    *self = (hs_frontier){machine, machine->part};
    machine->placed = HS_HEAP_NEW(machine->heap, bool, self->part->count);
    self->ready.items = new_numbers(self, self->part->required);
    sort_by_invocation(self);
    find_likenesses(self);
    make_stocks(self);
    (self->part->sequential ? start_in_processes : start_in_time)(self);
}
