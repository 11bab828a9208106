/* SPDX-License-Identifier: Apache-2.0 */
/* Advisory locks. The host would see one owner for all guests, so they are simulated. */
#pragma once

#include "backends/process/native/files/tree.h"

typedef struct hs_lock {
    const void *owner;
    int pid; /* -1 if an open file owns it */
    short type;
    bool is_flock;
    int64_t first;
    int64_t last;
} hs_lock;

/* One owner's locks never overlap, and those of one type never touch. */
struct hs_locks {
    HS_VECTOR(hs_lock) held;
    hs_waitq queue;
};

/* Those of the file's node, made on first use. */
struct hs_locks *hs_locks_of(hs_file *file);

/* The lowest that stands in the way, or NULL. */
const hs_lock *hs_locks_find_conflict(const struct hs_locks *locks, const hs_lock *wanted);

/* Replaces what the owner holds in the range. */
void hs_locks_apply(struct hs_locks *locks, hs_lock wanted);

/* Drops all that owner, an hs_process or an hs_file, holds on node. */
void hs_locks_release(hs_node *node, const void *owner);
