/* SPDX-License-Identifier: Apache-2.0 */
/* A guest address space: the engine's own record of every mapping, which the host's follow. */
#pragma once

#include <sys/mman.h>

#include "backends/process/native/memory/arena.h"
#include "backends/process/native/memory/backing.h"
#include "backends/process/native/memory/layout.h"

/* Files go at the very top, within reach of the code cache; anonymous memory stays clear of them. */
#define HS_ANONYMOUS_END (HS_GUEST_END - HS_GIB)

typedef struct hs_region {
    uint64_t start;
    uint64_t end;
    int prot;
    bool shared;
    bool modified; /* a private file mapping that has been writable */
    bool fresh;    /* mapped or emptied since the snapshot point; see pager.h */
    bool is_live;  /* of a written file, whose later changes it shows, and mapped since the snapshot point */
    bool is_unforked; /* MADV_DONTFORK */
    bool has_backing;
    hs_backing backing;
    uint64_t file_offset; /* of start */
    uint64_t name_hash;   /* of the file's base name, which every system call needs for its site */
} hs_region;

/* On x86-64, any access implies reading. */
static inline bool hs_region_allows(const hs_region *region, int prot) {
    return prot == PROT_READ ? region->prot != PROT_NONE : (region->prot & prot) != 0;
}

/* Whether the pager, once armed, stands between the region and the host. */
static inline bool hs_region_is_pageable(const hs_region *region) {
    return !region->shared && !region->is_live;
}

/* Pages past the end of a host file raise SIGBUS. A file that the program wrote may grow. */
static inline uint64_t hs_region_readable_end(const hs_region *region) {
    if (!region->has_backing)
        return region->end;
    uint64_t file_end = region->backing.identity ? HS_PAGE_UP(region->backing.size) : HS_WRITTEN_BYTES_MAX;
    uint64_t size = file_end > region->file_offset ? file_end - region->file_offset : 0;
    return region->start + HS_MIN(size, region->end - region->start);
}

/* What the host's pages get. Guest code runs only as translated, so they are never executable. */
static inline int hs_host_prot(int prot) {
    return prot & PROT_WRITE ? PROT_READ | PROT_WRITE : prot ? PROT_READ : PROT_NONE;
}

/* Whether the code in a region is that of a file, and cannot change under the translator. */
static inline bool hs_region_has_fixed_code(const hs_region *region) {
    return region->has_backing && region->backing.identity != 0 && !region->modified;
}

typedef struct hs_space {
    HS_VECTOR(hs_region) regions; /* sorted, disjoint */
    uint64_t break_start;
    uint64_t break_end;
    uint64_t stack_pointer_at_start;
    size_t users; /* processes: more than one only after vfork */
    uint64_t id;  /* the pid of the process that made it */
    uint64_t program_identity;
    struct hs_host *host;
} hs_space;

/* The space whose memory this host process holds. */
extern hs_space *hs_own_space;

/* The region that holds address, or NULL. Valid until the space next changes. */
const hs_region *hs_space_find(const hs_space *space, uint64_t address);

/* That of the first region that ends above address, or their count. */
size_t hs_space_index_from(const hs_space *space, uint64_t address);

/* Names a location alike in every process that can reach it, for futexes and for finding races. */
void hs_space_key(uint64_t address, uint64_t key[2]);

/* Whether a guest may ever have this range, and whether nothing is mapped in it now. */
bool hs_space_allows(uint64_t start, uint64_t size);
bool hs_space_is_free(uint64_t start, uint64_t size);

/* Before any guest: false if the host has put part of the engine where guests go. */
bool hs_space_is_clear_of_engine(void);

/* Has the host unmap all that guests may have. */
void hs_space_clear_ranges(void);

/* The highest free range of size bytes that ends at or below limit, or 0. */
uint64_t hs_space_find_room(uint64_t size, uint64_t limit);
