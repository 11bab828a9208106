/* SPDX-License-Identifier: Apache-2.0 */
/* A guest address space: the engine's own record of every mapping, which the host's follow. */
#pragma once

#include "backends/process/native/memory/arena.h"
#include "backends/process/native/memory/backing.h"

typedef struct hs_region {
    uint64_t start;
    uint64_t end;
    int prot;
    bool shared;
    bool modified; /* a private file mapping that has been writable */
    bool fresh;    /* mapped or emptied since the snapshot point; see pager.h */
    bool has_backing;
    hs_backing backing;
    uint64_t file_offset; /* of start */
} hs_region;

typedef struct hs_space {
    HS_VECTOR(hs_region) regions; /* sorted, disjoint */
    uint64_t break_start;
    uint64_t break_end;
    uint64_t stack_pointer_at_start;
    size_t users; /* processes: more than one only after vfork */
    int cache_slot;
    struct hs_host *host;
} hs_space;

/* The space whose memory this host process holds. The functions below change no other. */
extern hs_space *hs_own_space;

/* The region that holds address, or NULL. Valid until the space next changes. */
const hs_region *hs_space_find(const hs_space *space, uint64_t address);

/* The first region that ends above address, or the end of the vector. */
const hs_region *hs_space_from(const hs_space *space, uint64_t address);

/* Whether a guest may ever have this range, and whether nothing is mapped in it now. */
bool hs_space_allows(uint64_t start, uint64_t size);
bool hs_space_is_free(uint64_t start, uint64_t size);

/* The highest free range of size bytes that ends at or below limit, or 0. */
uint64_t hs_space_find_room(uint64_t size, uint64_t limit);

/* Ranges are whole pages that hs_space_allows. Mapping replaces whatever was there. */
int hs_space_map(const hs_region *region);
void hs_space_unmap(uint64_t start, uint64_t end);
int hs_space_protect(uint64_t start, uint64_t end, int prot);
int hs_space_discard(uint64_t start, uint64_t end); /* MADV_DONTNEED */

/* Gives this host process's guest memory back to the kernel, and leaves the record of it alone. */
void hs_space_release_memory(void);

/* Clears every region's fresh flag. */
void hs_space_settle(void);
