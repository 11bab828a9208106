/* SPDX-License-Identifier: Apache-2.0 */
/* An open-addressed table that is at most half full. */
#include "backends/history/index.h"

static void grow(hs_index *index) {
    hs_index old = *index;
    index->mask = old.slots ? old.mask * 2 + 1 : 15;
    index->slots = HS_HEAP_NEW(index->heap, hs_index_slot, (size_t)index->mask + 1);
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].number_plus_1)
            *hs_index_slot_of(index, old.slots[i].key) = old.slots[i];
}

uint32_t hs_index_add(hs_index *index, uint64_t key) {
    if (!index->slots || index->count > index->mask / 2)
        grow(index);
    hs_index_slot *slot = hs_index_slot_of(index, key);
    if (!slot->number_plus_1)
        *slot = (hs_index_slot){key, ++index->count};
    return slot->number_plus_1 - 1;
}
