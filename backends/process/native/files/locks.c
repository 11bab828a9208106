/* SPDX-License-Identifier: Apache-2.0 */
/* Record locks, which belong to a process or to an open file, and flock, which ignores them. */
#include "backends/process/native/files/locks.h"

struct hs_locks *hs_locks_of(hs_file *file) {
    hs_node *node = hs_file_node(file);
    if (!node->locks)
        node->locks = HS_WORLD_NEW(struct hs_locks);
    return node->locks;
}

const hs_lock *hs_locks_find_conflict(const struct hs_locks *locks, const hs_lock *wanted) {
    const hs_lock *lowest = NULL;
    HS_VECTOR_FOREACH(held, &locks->held)
        if (held->owner != wanted->owner && held->is_flock == wanted->is_flock &&
            held->first <= wanted->last && wanted->first <= held->last && wanted->type != F_UNLCK &&
            (held->type == F_WRLCK || wanted->type == F_WRLCK) && (!lowest || held->first < lowest->first))
            lowest = held;
    return lowest;
}

static void hold_part(struct hs_locks *locks, hs_lock whole, int64_t first, int64_t last) {
    whole.first = first;
    whole.last = last;
    *HS_VECTOR_PUSH(HS_WORLD, &locks->held) = whole;
}

void hs_locks_apply(struct hs_locks *locks, hs_lock wanted) {
    for (size_t i = locks->held.count; i-- > 0;) {
        hs_lock old = locks->held.items[i];
        if (old.owner != wanted.owner || old.is_flock != wanted.is_flock || old.first - 1 > wanted.last ||
            wanted.first - 1 > old.last)
            continue;
        HS_VECTOR_REMOVE(&locks->held, i, 1);
        if (old.type == wanted.type) {
            wanted.first = HS_MIN(wanted.first, old.first);
            wanted.last = HS_MAX(wanted.last, old.last);
        }
        if (old.first < wanted.first)
            hold_part(locks, old, old.first, wanted.first - 1);
        if (old.last > wanted.last)
            hold_part(locks, old, wanted.last + 1, old.last);
        hs_waitq_wake(&locks->queue, 0);
    }
    if (wanted.type != F_UNLCK)
        *HS_VECTOR_PUSH(HS_WORLD, &locks->held) = wanted;
}

void hs_locks_release(hs_node *node, const void *owner) {
    struct hs_locks *locks = node->locks;
    if (!locks)
        return;
    hs_locks_apply(locks, (hs_lock){.owner = owner, .type = F_UNLCK, .last = INT64_MAX});
    hs_locks_apply(locks, (hs_lock){.owner = owner, .type = F_UNLCK, .last = INT64_MAX, .is_flock = true});
    if (locks->held.count == 0) {
        hs_arena_free(locks->held.items);
        hs_arena_free(HS_TAKE(node->locks));
    }
}
