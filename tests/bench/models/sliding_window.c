/* SPDX-License-Identifier: Apache-2.0 */
/* Go-back-N over an ordered link that loses frames and may be reset. The window is as large as the range
 * of sequence numbers, so a resent frame passes for a new one once a whole window goes unacknowledged. */
#include <hairspring/model.h>
#include <string.h>

enum {
    NUMBERS = 6,
    WINDOW = NUMBERS,
    LINK_FRAMES = 2
};
enum {
    SEND,
    TIME_OUT,
    RECEIVE,
    LOSE_FRAME,
    ACKNOWLEDGE,
    RESET
};

typedef struct world {
    uint32_t base, next, received, in_flight, wrong;
    uint32_t link[LINK_FRAMES];
} world;

static void actions(const void *state, hs_actions *enabled) {
    const world *w = state;
    if (w->next < w->base + WINDOW && w->in_flight < LINK_FRAMES)
        hs_offer(enabled, SEND);
    if (w->next > w->base)
        hs_offer(enabled, TIME_OUT);
    if (w->in_flight > 0) {
        hs_offer(enabled, RECEIVE);
        hs_offer(enabled, LOSE_FRAME);
    }
    if (w->received > w->base)
        hs_offer(enabled, ACKNOWLEDGE);
    hs_offer(enabled, RESET);
}

static uint32_t take_frame(world *w) {
    uint32_t frame = w->link[0];
    memmove(w->link, w->link + 1, sizeof w->link - sizeof frame);
    w->in_flight--;
    return frame;
}

static void apply(void *state, hs_action action) {
    world *w = state;
    if (action == SEND) {
        w->link[w->in_flight++] = w->next++;
    } else if (action == TIME_OUT) {
        w->next = w->base;
    } else if (action == LOSE_FRAME) {
        (void)take_frame(w);
    } else if (action == RECEIVE) {
        uint32_t frame = take_frame(w);
        if (frame % NUMBERS == w->received % NUMBERS)
            w->wrong |= frame != w->received++;
    } else {
        w->base = w->received;
        w->next = action == RESET || w->next < w->base ? w->base : w->next;
        w->in_flight = action == RESET || w->next == w->base ? 0 : w->in_flight;
    }
}

static bool in_order(const void *state) {
    return !((const world *)state)->wrong;
}

/* Everything is taken from the base of the window. */
static uint64_t signature(const void *state) {
    const world *w = state;
    uint64_t id = hs_id((uint64_t[]){w->next - w->base, w->received - w->base}, 2);
    for (uint32_t i = 0; i < w->in_flight; i++)
        id = hs_id_add(id, w->link[i] - w->base);
    return id;
}

const hs_model hairspring_model = {
    .version = HS_MODEL_VERSION,
    .state_size = sizeof(world),
    .actions = actions,
    .apply = apply,
    .properties = {{.name = "frames arrive once and in order", .holds = in_order}},
    .signature = signature,
};
