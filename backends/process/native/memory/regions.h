/* SPDX-License-Identifier: Apache-2.0 */
/* Changes to the mappings of hs_own_space. */
#pragma once

#include "backends/process/native/memory/space.h"

/* Ranges are whole pages that hs_space_allows. Mapping replaces whatever was there. */
int hs_space_map(const hs_region *region);
void hs_space_unmap(uint64_t start, uint64_t end);
int hs_space_protect(uint64_t start, uint64_t end, int prot);
int hs_space_discard(uint64_t start, uint64_t end); /* MADV_DONTNEED */

/* A fork copies everything, and the child then drops what was marked. */
int hs_space_mark_unforked(uint64_t start, uint64_t end, bool is_unforked);
void hs_space_drop_unforked(void);

/* Gives this host process's guest memory back to the kernel, and leaves the record of it alone. */
void hs_space_release_memory(void);

/* At the snapshot point: no region is fresh or live. */
void hs_space_settle(void);
