/* SPDX-License-Identifier: Apache-2.0 */
/* Where guests may have memory, and looking addresses up in the record of mappings. */
#include "backends/process/native/memory/space.h"

hs_space *hs_own_space;

static const struct {
    uint64_t start, end;
} guest_ranges[] = {
#ifdef __SANITIZE_ADDRESS__
    /* Around the shadow memory of the engine's own AddressSanitizer. */
    {HS_GUEST_START, 0x7fff7000},
    {0x10007fff8000, HS_GUEST_END},
#else
    {HS_GUEST_START, HS_GUEST_END},
    /* Where a guest's AddressSanitizer insists on having its heap: new releases, and older ones. */
    {0x4fff00000000, 0x550000000000},
    {0x5fff00000000, 0x650000000000},
#endif
};

size_t hs_space_index_from(const hs_space *space, uint64_t address) {
    return HS_FIRST_INDEX(i, space->regions.count, space->regions.items[i].end > address);
}

static bool holds(const hs_space *space, size_t index, uint64_t address) {
    return index < space->regions.count && space->regions.items[index].start <= address &&
           address < space->regions.items[index].end;
}

/* A trial that watches every access asks several times for each. A guess is checked, so none goes stale. */
const hs_region *hs_space_find(const hs_space *space, uint64_t address) {
    static uint32_t guesses[1024];
    uint32_t *guess = &guesses[address / HS_PAGE_BYTES % HS_COUNT(guesses)];
    size_t index = *guess;
    if (!holds(space, index, address))
        *guess = (uint32_t)(index = hs_space_index_from(space, address));
    return holds(space, index, address) ? &space->regions.items[index] : NULL;
}

void hs_space_key(uint64_t address, uint64_t key[2]) {
    const hs_region *region = hs_space_find(hs_own_space, address);
    if (region && region->shared) {
        key[0] = ~region->backing.identity;
        key[1] = region->backing.offset + region->file_offset + (address - region->start);
    } else {
        key[0] = hs_own_space->id;
        key[1] = address;
    }
}

bool hs_space_allows(uint64_t start, uint64_t size) {
    for (size_t i = 0; i < HS_COUNT(guest_ranges); i++)
        if (start >= guest_ranges[i].start && start <= guest_ranges[i].end &&
            size <= guest_ranges[i].end - start)
            return true;
    return false;
}

bool hs_space_is_clear_of_engine(void) {
    for (size_t i = 0; i < HS_COUNT(guest_ranges); i++) {
        void *start = (void *)guest_ranges[i].start;
        size_t size = guest_ranges[i].end - guest_ranges[i].start;
        if (mmap(start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_NORESERVE,
                 -1, 0) != MAP_FAILED)
            (void)munmap(start, size);
        else if (errno == EEXIST)
            return false;
    }
    return true;
}

void hs_space_clear_ranges(void) {
    for (size_t i = 0; i < HS_COUNT(guest_ranges); i++)
        (void)munmap((void *)guest_ranges[i].start, guest_ranges[i].end - guest_ranges[i].start);
}

bool hs_space_is_free(uint64_t start, uint64_t size) {
    size_t index = hs_space_index_from(hs_own_space, start);
    return index == hs_own_space->regions.count || hs_own_space->regions.items[index].start >= start + size;
}

uint64_t hs_space_find_room(uint64_t size, uint64_t limit) {
    const hs_region *regions = hs_own_space->regions.items;
    size_t index = HS_MIN(hs_space_index_from(hs_own_space, limit) + 1, hs_own_space->regions.count);
    for (; index > 0 && size <= limit && regions[index - 1].end > limit - size; index--)
        limit = HS_MIN(limit, regions[index - 1].start);
    return size <= limit && hs_space_allows(limit - size, size) ? limit - size : 0;
}
