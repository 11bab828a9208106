/* SPDX-License-Identifier: Apache-2.0 */
/* Each place has a list of sets, of which none contains another. */
#include "backends/history/visits.h"

enum {
    FIRST_BYTES = 512,
    COMPARISONS_PER_STEP = 8,
};

/* Entry 0 ends a list. */
typedef struct entry {
    uint32_t set, next;
} entry;

hs_visits *hs_visits_new(hs_heap *heap, hs_meter *meter, size_t place_width, size_t optional_count) {
    hs_visits *visits = HS_HEAP_NEW(heap, hs_visits, 1);
    *visits = (hs_visits){meter, hs_records_new(heap, meter, place_width), (optional_count + 63) / 64, 1, 1};
    if (optional_count) {
        visits->sets = hs_buffer_in(heap, HS_MAX(visits->set_width * sizeof(uint64_t), FIRST_BYTES));
        visits->heads = hs_buffer_in(heap, FIRST_BYTES);
        visits->entries = hs_buffer_in(heap, FIRST_BYTES);
    }
    return visits;
}

static uint64_t *words_of(const hs_visits *visits, uint32_t set) {
    return (uint64_t *)visits->sets.bytes + set * visits->set_width;
}

uint32_t hs_visits_use(hs_visits *visits, uint32_t set, uint32_t member) {
    size_t size = visits->set_width * sizeof(uint64_t);
    if (!hs_buffer_reserve(&visits->sets, visits->meter, (visits->set_count + 1) * size))
        return 0;
    uint64_t *words = memcpy(words_of(visits, visits->set_count), words_of(visits, set), size);
    words[member / 64] |= UINT64_C(1) << member % 64;
    return visits->set_count++;
}

static bool contains(const hs_visits *visits, uint32_t whole, uint32_t part) {
    const uint64_t *has = words_of(visits, whole), *wanted = words_of(visits, part);
    for (size_t i = 0; i < visits->set_width; i++)
        if (wanted[i] & ~has[i])
            return false;
    return true;
}

static bool add_to_list(hs_visits *visits, uint32_t *head, uint32_t set) {
    entry *entries = visits->entries.bytes;
    uint32_t spare = 0, comparisons = 0;
    for (uint32_t *link = head; *link;) {
        entry *old = &entries[*link];
        visits->meter->steps += ++comparisons % COMPARISONS_PER_STEP == 0;
        if (contains(visits, set, old->set))
            return false;
        if (contains(visits, old->set, set)) {
            spare = *link;
            *link = old->next;
        } else {
            link = &old->next;
        }
    }
    uint32_t number = spare ?: visits->entry_count++;
    entries[number] = (entry){set, *head};
    *head = number;
    return true;
}

bool hs_visits_add(hs_visits *visits, const uint64_t *place, uint32_t set) {
    uint32_t known = visits->places->count, number = hs_records_add(visits->places, place);
    if (!visits->set_width)
        return number == known;
    if (!hs_buffer_reserve(&visits->heads, visits->meter, (number + 1) * sizeof(uint32_t)) ||
        !hs_buffer_reserve(&visits->entries, visits->meter, (visits->entry_count + 1) * sizeof(entry)))
        return false;
    uint32_t *head = (uint32_t *)visits->heads.bytes + number;
    if (number == known)
        *head = 0;
    return add_to_list(visits, head, set);
}
