/* SPDX-License-Identifier: Apache-2.0 */
/* A leader copies its log to a follower, compacts it when it is full, and sends a snapshot in chunks to a
 * follower that has fallen behind. The transfer does not notice a second compaction, and mixes the two. */
#include <hairspring/model.h>

enum {
    LOG_ENTRIES = 4,
    CHUNKS = 4
};
enum {
    APPEND,
    COMPACT,
    REPLICATE,
    SEND_CHUNK,
    RESTART_FOLLOWER,
    RESTART_LEADER
};

typedef struct world {
    uint32_t snapshot, last; /* the leader's */
    uint32_t applied, chunks, chunks_of, corrupt;
} world;

static void actions(const void *state, hs_actions *enabled) {
    const world *w = state;
    hs_offer(enabled, w->last - w->snapshot < LOG_ENTRIES ? APPEND : COMPACT);
    if (w->applied < w->last)
        hs_offer(enabled, w->applied < w->snapshot ? SEND_CHUNK : REPLICATE);
    hs_offer(enabled, RESTART_FOLLOWER);
    hs_offer(enabled, RESTART_LEADER);
}

static void apply(void *state, hs_action action) {
    world *w = state;
    if (action == APPEND) {
        w->last++;
    } else if (action == COMPACT) {
        w->snapshot = w->last;
    } else if (action == REPLICATE) {
        w->applied++;
    } else if (action != SEND_CHUNK) {
        w->chunks = 0;
        /* Entries that only the leader had in memory are lost with it. */
        if (action == RESTART_LEADER)
            w->last = w->applied > w->snapshot ? w->applied : w->snapshot;
    } else if (w->chunks++ == 0) {
        w->chunks_of = w->snapshot;
    } else if (w->chunks == CHUNKS) {
        w->corrupt = w->chunks_of != w->snapshot;
        w->applied = w->snapshot;
        w->chunks = 0;
    }
}

static bool intact(const void *state) {
    return !((const world *)state)->corrupt;
}

static uint64_t signature(const void *state) {
    const world *w = state;
    uint64_t follower = w->applied < w->snapshot ? 0 : 1 + w->applied - w->snapshot;
    bool current = w->chunks == 0 || w->chunks_of == w->snapshot;
    return hs_id((uint64_t[]){w->last - w->snapshot, follower, w->chunks, current}, 4);
}

const hs_model hairspring_model = {
    .version = HS_MODEL_VERSION,
    .state_size = sizeof(world),
    .actions = actions,
    .apply = apply,
    .properties = {{.name = "an installed snapshot is whole", .holds = intact}},
    .signature = signature,
};
