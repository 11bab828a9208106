/* SPDX-License-Identifier: Apache-2.0 */
/* What a regular file has in the page cache and not yet on its disk, kept as the means to undo it. */
#pragma once

#include "backends/process/native/files/node.h"

typedef struct hs_unsynced hs_unsynced;

/* The files of one disk. All zeroes is the empty one. */
typedef struct hs_page_cache {
    LIST_HEAD(, hs_unsynced) files;
    uint64_t bytes;
} hs_page_cache;

typedef struct hs_change {
    uint64_t start;
    uint64_t end;
    bool only_clears; /* the range becomes zeroes, or is cut off */
    uint64_t size;    /* of the file afterwards */
} hs_change;

/* These go round each change to a file, which has a slot. */
void hs_unsynced_before(hs_page_cache *cache, hs_node *file, hs_change change);
void hs_unsynced_after(hs_node *file, hs_change change);

/* From now on, stores through a shared mapping may change it. */
void hs_unsynced_watch(hs_page_cache *cache, hs_node *file);

/* Whether a sync of that range would have a page to write. */
bool hs_unsynced_is_dirty(hs_node *file, uint64_t start, uint64_t end);

/* The pages of that range reach the disk, and so does the size. */
void hs_unsynced_write_back(hs_node *file, uint64_t start, uint64_t end);
void hs_unsynced_write_all(hs_page_cache *cache);

/* Writing them failed. Linux marks them clean, so no later sync writes them unless they change again. */
void hs_unsynced_strand(hs_node *file, uint64_t start, uint64_t end);

/* Leaves the file as it is, with nothing to undo. Accepts any regular file. */
void hs_unsynced_forget(hs_node *file);

/* One of the files, or NULL. */
hs_node *hs_unsynced_first(const hs_page_cache *cache);

/* Whether a power loss could change it. */
bool hs_unsynced_is_at_risk(hs_node *file);

typedef struct hs_loss {
    uint64_t first_lost; /* these bound the bytes that were undone, below the size that is left */
    uint64_t end_lost;   /* 0 if there are none */
    uint64_t size_before;
    bool is_partial;
} hs_loss;

/* Undoes all of it, or with a seed other than 0, parts. hs_unsynced_forget must follow. */
hs_loss hs_unsynced_lose(hs_node *file, uint64_t seed);
