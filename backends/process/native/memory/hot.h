/* SPDX-License-Identifier: Apache-2.0 */
/* The pager's set of hot pages, in address order. */
#pragma once

#include "protocol/base/macro.h"

#define HS_HOT_CHUNK_BYTES (2 * HS_MIB)

typedef struct hs_hot_page {
    uint64_t address;
    void *saved; /* its contents at the snapshot, if it was mapped then; the set frees it */
    uint8_t host_prot;
    uint8_t snapshot_prot;
    bool stale;        /* must be filled before the guest sees it */
    bool was_writable; /* at some time in this trial */
} hs_hot_page;

/* The first hot page from start up to end, or NULL. */
hs_hot_page *hs_hot_next(uint64_t start, uint64_t end);

#define HS_HOT_FOREACH(page, start, end)                                                                     \
    for (hs_hot_page * (page) = hs_hot_next(start, end); (page);                                             \
         (page) = hs_hot_next((page)->address + 1, end))

/* The page must be cold. */
hs_hot_page *hs_hot_add(uint64_t address);
void hs_hot_forget(uint64_t start, uint64_t end);

/* Gives each hot page in a range the protection that wanted says, in as few system calls as it can. */
void hs_hot_protect(uint64_t start, uint64_t end, int (*wanted)(const hs_hot_page *page));

/* mprotect, where failure would be our own bug. */
void hs_host_protect(uint64_t start, uint64_t end, int prot);
