/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps the record of mappings, and has the host or the pager follow it. */
#include "backends/process/native/memory/regions.h"

#include <xxhash.h>

#include "backends/process/native/cpu/cache.h"
#include "backends/process/native/cpu/claims.h"
#include "backends/process/native/memory/pager.h"

/* Makes address a boundary between regions; returns the index of the first at or above it. */
static size_t split_at(uint64_t address) {
    size_t index = hs_space_index_from(hs_own_space, address);
    if (index == hs_own_space->regions.count || hs_own_space->regions.items[index].start >= address)
        return index;
    hs_region *upper = HS_VECTOR_INSERT(HS_WORLD, &hs_own_space->regions, index + 1, 1), *lower = upper - 1;
    *upper = *lower;
    upper->file_offset += address - lower->start;
    upper->start = lower->end = address;
    return index + 1;
}

static bool continues(const hs_region *a, const hs_region *b) {
    if (a->end != b->start || a->prot != b->prot || a->shared != b->shared || a->modified != b->modified ||
        a->fresh != b->fresh || a->is_live != b->is_live || a->is_unforked != b->is_unforked ||
        a->has_backing != b->has_backing)
        return false;
    return !a->has_backing || (a->backing.fd == b->backing.fd && a->backing.offset == b->backing.offset &&
                               a->backing.is_read_only == b->backing.is_read_only &&
                               a->file_offset + (a->end - a->start) == b->file_offset);
}

/* Joins neighbours that are alike, at the boundaries from index first to index last. */
static void join(size_t first, size_t last) {
    hs_region *regions = hs_own_space->regions.items;
    for (size_t i = last; i >= HS_MAX(first, 1); i--) {
        if (i < hs_own_space->regions.count && continues(&regions[i - 1], &regions[i])) {
            regions[i - 1].end = regions[i].end;
            HS_VECTOR_REMOVE(&hs_own_space->regions, i, 1);
        }
    }
}

static bool is_paged(const hs_region *region) {
    return hs_pager_is_armed() && hs_region_is_pageable(region);
}

static void *host_address(const hs_region *region) {
    return (void *)region->start;
}

/* A jump to code that is gone must fault with a warm cache as it does with a cold one. */
static void lose_code(const hs_region *region) {
    if (!(region->prot & PROT_EXEC))
        return;
    if (hs_region_has_fixed_code(region))
        hs_cache_forget(region->start, region->end);
    hs_claims_doubt();
}

/* Takes a range out of the record; returns the index where it was. */
static size_t cut(uint64_t start, uint64_t end) {
    size_t first = split_at(start), last = split_at(end);
    for (size_t i = first; i < last; i++) {
        const hs_region *region = &hs_own_space->regions.items[i];
        lose_code(region);
        if (is_paged(region))
            continue;
        hs_pager_bypass(region->start, region->end);
        (void)munmap(host_address(region), region->end - region->start);
    }
    HS_VECTOR_REMOVE(&hs_own_space->regions, first, last - first);
    return first;
}

void hs_space_unmap(uint64_t start, uint64_t end) {
    cut(start, end);
    hs_pager_follow(start, end, false);
}

/* The host has other files' bytes past the end of a written one. */
static int protect_on_host(const hs_region *region, int prot) {
    uint64_t end = hs_region_readable_end(region);
    if (end < region->end && mprotect((void *)end, region->end - end, PROT_NONE) < 0)
        return -errno;
    return mprotect(host_address(region), end - region->start, hs_host_prot(prot)) < 0 ? -errno : 0;
}

static int map_on_host(const hs_region *region) {
    int flags = MAP_FIXED | MAP_NORESERVE | (region->shared ? MAP_SHARED : MAP_PRIVATE);
    hs_pager_bypass(region->start, region->end);
    uint64_t readable_end = hs_region_readable_end(region);
    bool has_file = region->has_backing && readable_end > region->start;
    void *where = mmap(host_address(region), region->end - region->start, hs_host_prot(region->prot),
                       has_file ? flags : flags | MAP_ANONYMOUS, has_file ? region->backing.fd : -1,
                       has_file ? (off_t)(region->backing.offset + region->file_offset) : 0);
    if (where == MAP_FAILED)
        return -errno;
    return readable_end < region->end ? protect_on_host(region, region->prot) : 0;
}

int hs_space_map(const hs_region *region) {
    hs_region added = *region;
    added.fresh = true;
    added.is_live = added.has_backing && added.backing.identity == 0;
    added.modified |= added.has_backing && (added.prot & PROT_WRITE);
    if (added.has_backing && added.backing.path) {
        const char *name = basename(added.backing.path);
        added.name_hash = XXH3_64bits(name, strlen(name));
    }
    size_t index = cut(added.start, added.end);
    int r = is_paged(&added) ? 0 : map_on_host(&added);
    if (r < 0)
        return r;

    *HS_VECTOR_INSERT(HS_WORLD, &hs_own_space->regions, index, 1) = added;
    join(index, index + 1);
    if (added.prot & PROT_EXEC)
        hs_claims_doubt();
    if (is_paged(&added))
        hs_pager_follow(added.start, added.end, true);
    return 0;
}

/* Calls change on each part of a range. As in Linux, a hole gives -ENOMEM after the parts before it. */
static int change_range(uint64_t start, uint64_t end, int (*change)(hs_region *, int), int argument) {
    size_t first = split_at(start), last = split_at(end);
    int r = 0;
    for (size_t i = first; r == 0 && i < last && hs_own_space->regions.items[i].start == start; i++) {
        start = hs_own_space->regions.items[i].end;
        r = change(&hs_own_space->regions.items[i], argument);
    }
    join(first, last);
    return r == 0 && start < end ? -ENOMEM : r;
}

static int protect(hs_region *region, int prot) {
    if (region->prot == prot)
        return 0;
    if (region->backing.is_read_only && (prot & PROT_WRITE))
        return -EACCES;
    if (!is_paged(region)) {
        if (!region->fresh)
            hs_pager_spoil();
        int r = protect_on_host(region, prot);
        if (r < 0)
            return r;
    }
    lose_code(region);
    if (prot & PROT_EXEC)
        hs_claims_doubt();
    else if (region->prot & PROT_EXEC) /* code that checks itself sees only that its bytes are the same */
        hs_cache_forget(region->start, region->end);
    region->prot = prot;
    region->modified |= region->has_backing && (prot & PROT_WRITE);
    if (is_paged(region))
        hs_pager_follow(region->start, region->end, false);
    return 0;
}

int hs_space_protect(uint64_t start, uint64_t end, int prot) {
    return change_range(start, end, protect, prot);
}

static int discard(hs_region *region, int unused) {
    if (region->shared)
        return 0;
    region->fresh = true;
    if (!is_paged(region))
        return madvise(host_address(region), region->end - region->start, MADV_DONTNEED) < 0 ? -errno : 0;
    hs_pager_follow(region->start, region->end, true);
    return 0;
}

int hs_space_discard(uint64_t start, uint64_t end) {
    return change_range(start, end, discard, 0);
}

static int mark_unforked(hs_region *region, int is_unforked) {
    region->is_unforked = is_unforked;
    return 0;
}

int hs_space_mark_unforked(uint64_t start, uint64_t end, bool is_unforked) {
    return change_range(start, end, mark_unforked, is_unforked);
}

void hs_space_drop_unforked(void) {
    for (size_t i = hs_own_space->regions.count; i-- > 0;) {
        const hs_region *region = &hs_own_space->regions.items[i];
        if (region->is_unforked)
            hs_space_unmap(region->start, region->end);
    }
}

void hs_space_release_memory(void) {
    hs_pager_disarm();
    hs_claims_doubt();
    hs_space_clear_ranges();
}

void hs_space_settle(void) {
    HS_VECTOR_FOREACH(region, &hs_own_space->regions)
        region->fresh = region->is_live = false;
    join(0, hs_own_space->regions.count);
}
