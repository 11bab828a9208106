/* SPDX-License-Identifier: Apache-2.0 */
/* Two clients share a lock that is a lease. One can stall past the end of its lease and then write,
 * while the other holds the lock. */
#include <hairspring/model.h>
#include <stdio.h>

enum {
    CLIENTS = 2,
    TIME_MAX = 8,
    LEASE_TICKS = 3,
};

typedef enum phase {
    IDLE,
    WAITING,
    HOLDING,
    DONE
} phase;
typedef enum verb {
    TICK,
    ACQUIRE,
    DELIVER,
    DROP,
    PAUSE,
    RESUME,
    WRITE
} verb;

typedef struct world {
    uint8_t now;
    uint8_t owner; /* the last client to get the lease, plus 1; 0 for none */
    uint8_t expiry;
    bool stale_write;
    uint8_t phase[CLIENTS];
    bool paused[CLIENTS];
} world;

static hs_action act(verb what, unsigned client) {
    return what | client << 8;
}

static verb verb_of(hs_action action) {
    return action & 0xff;
}

static unsigned client_of(hs_action action) {
    return action >> 8;
}

static unsigned lease_left(const world *w) {
    return w->expiry > w->now ? w->expiry - w->now : 0;
}

static void actions(const void *state, hs_actions *enabled) {
    const world *w = state;
    if (w->now < TIME_MAX)
        hs_offer(enabled, act(TICK, 0));
    for (unsigned i = 0; i < CLIENTS; i++) {
        if (w->phase[i] == IDLE) {
            hs_offer(enabled, act(ACQUIRE, i));
        } else if (w->phase[i] == WAITING) {
            hs_offer(enabled, act(DELIVER, i));
            hs_offer(enabled, act(DROP, i));
        } else if (w->phase[i] == HOLDING && w->paused[i]) {
            hs_offer(enabled, act(RESUME, i));
        } else if (w->phase[i] == HOLDING) {
            hs_offer(enabled, act(PAUSE, i));
            hs_offer(enabled, act(WRITE, i));
        }
    }
}

static void apply(void *state, hs_action action) {
    world *w = state;
    unsigned i = client_of(action);
    switch (verb_of(action)) {
    case TICK:
        w->now++;
        break;
    case ACQUIRE:
        if (lease_left(w) == 0) {
            w->owner = i + 1;
            w->expiry = w->now + LEASE_TICKS;
            w->phase[i] = WAITING;
        }
        break;
    case DELIVER:
        w->phase[i] = HOLDING;
        break;
    case DROP:
        w->phase[i] = IDLE;
        break;
    case PAUSE:
        w->paused[i] = true;
        break;
    case RESUME:
        w->paused[i] = false;
        break;
    case WRITE:
        /* The bug: the client believes that it holds the lock, and nothing checks. */
        if ((w->owner != i + 1 || lease_left(w) == 0) && w->phase[1 - i] == HOLDING)
            w->stale_write = true;
        w->phase[i] = DONE;
        break;
    }
}

static bool no_stale_write(const void *state) {
    return !((const world *)state)->stale_write;
}

/* The time itself is left out: only what remains of the lease matters. */
static uint64_t signature(const void *state) {
    const world *w = state;
    uint64_t bits = w->owner << 2 | lease_left(w);
    for (unsigned i = 0; i < CLIENTS; i++)
        bits = bits << 3 | w->phase[i] << 1 | w->paused[i];
    return bits;
}

static uint64_t action_id(const void *state, hs_action action) {
    return hs_id((uint64_t[]){verb_of(action), client_of(action)}, 2);
}

static void action_label(const void *state, hs_action action, char *text, size_t size) {
    static const char *const names[] = {"Tick", "Acquire", "Deliver", "Drop", "Pause", "Resume", "Write"};
    if (verb_of(action) == TICK)
        snprintf(text, size, "%s", names[TICK]);
    else
        snprintf(text, size, "%s(%u)", names[verb_of(action)], client_of(action));
}

static void state_label(const void *state, char *text, size_t size) {
    static const char *const phases[] = {"idle", "waiting", "holding", "done"};
    const world *w = state;
    char lease[32] = "free";
    if (lease_left(w) > 0)
        snprintf(lease, sizeof lease, "c%d until t=%d", w->owner - 1, w->expiry);
    snprintf(text, size, "t=%d, lease %s, c0 %s%s, c1 %s%s", w->now, lease, phases[w->phase[0]],
             w->paused[0] ? " (paused)" : "", phases[w->phase[1]], w->paused[1] ? " (paused)" : "");
}

const hs_model hairspring_model = {
    .version = HS_MODEL_VERSION,
    .state_size = sizeof(world),
    .actions = actions,
    .apply = apply,
    .properties = {{.name = "no stale write while the other client holds the lock", .holds = no_stale_write}},
    .action_label = action_label,
    .state_label = state_label,
    .action_id = action_id,
    .signature = signature,
};
