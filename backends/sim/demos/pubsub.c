/* SPDX-License-Identifier: Apache-2.0 */
/* Two consumers take messages from a queue that delivers at least once, and keep a record of what they
 * have processed. Unless check, effect and record are one step (-DATOMIC), an effect can happen twice. */
#include <hairspring/model.h>
#include <stdio.h>

#ifndef ATOMIC
#define ATOMIC 0
#endif

enum {
    CONSUMERS = 2,
    MESSAGES = 2,
    TIME_MAX = 8,
    HIDDEN_TICKS = 2,
};

/* What a consumer does next. */
typedef enum stage {
    IDLE,
    CHECK,
    EFFECT,
    RECORD,
    ACKNOWLEDGE
} stage;
typedef enum verb {
    TICK,
    DELIVER,
    STEP,
    CRASH
} verb;

typedef struct consumer {
    uint8_t stage;
    uint8_t message;
} consumer;

typedef struct message {
    bool acknowledged;
    bool recorded;
    uint8_t visible_at;
    uint8_t effects;
} message;

typedef struct world {
    uint8_t now;
    consumer consumers[CONSUMERS];
    message messages[MESSAGES];
} world;

static hs_action act(verb what, unsigned c, unsigned m) {
    return what | c << 8 | m << 16;
}

static verb verb_of(hs_action action) {
    return action & 0xff;
}

static uint8_t consumer_of(hs_action action) {
    return action >> 8;
}

static uint8_t message_of(hs_action action) {
    return action >> 16;
}

static unsigned hidden_for(const world *w, const message *m) {
    return m->visible_at > w->now ? m->visible_at - w->now : 0;
}

static void actions(const void *state, hs_actions *enabled) {
    const world *w = state;
    if (w->now < TIME_MAX)
        hs_offer(enabled, act(TICK, 0, 0));
    for (unsigned c = 0; c < CONSUMERS; c++) {
        if (w->consumers[c].stage != IDLE) {
            hs_offer(enabled, act(STEP, c, 0));
            hs_offer(enabled, act(CRASH, c, 0));
            continue;
        }
        for (unsigned m = 0; m < MESSAGES; m++)
            if (!w->messages[m].acknowledged && hidden_for(w, &w->messages[m]) == 0)
                hs_offer(enabled, act(DELIVER, c, m));
    }
}

static void acknowledge(consumer *c, message *m) {
    m->acknowledged = true;
    *c = (consumer){.stage = IDLE};
}

static void step_atomically(consumer *c, message *m) {
    if (c->stage == ACKNOWLEDGE) {
        acknowledge(c, m);
        return;
    }
    if (!m->recorded)
        m->effects++;
    m->recorded = true;
    c->stage = ACKNOWLEDGE;
}

static void step_by_stages(consumer *c, message *m) {
    if (c->stage == ACKNOWLEDGE || (c->stage == CHECK && m->recorded)) {
        acknowledge(c, m);
        return;
    }
    if (c->stage == EFFECT)
        m->effects++;
    if (c->stage == RECORD)
        m->recorded = true;
    c->stage++;
}

static void apply(void *state, hs_action action) {
    world *w = state;
    consumer *c = &w->consumers[consumer_of(action)];
    switch (verb_of(action)) {
    case TICK:
        w->now++;
        break;
    case DELIVER:
        *c = (consumer){.stage = CHECK, .message = message_of(action)};
        w->messages[c->message].visible_at = w->now + HIDDEN_TICKS;
        break;
    case STEP:
        (ATOMIC ? step_atomically : step_by_stages)(c, &w->messages[c->message]);
        break;
    case CRASH:
        *c = (consumer){.stage = IDLE};
        break;
    }
}

static bool at_most_once(const void *state) {
    const world *w = state;
    return w->messages[0].effects < 2 && w->messages[1].effects < 2;
}

/* The time itself is left out: only how long each message stays hidden matters. */
static uint64_t signature(const void *state) {
    const world *w = state;
    uint64_t bits = 0;
    for (const consumer *c = w->consumers; c < w->consumers + CONSUMERS; c++)
        bits = bits << 4 | c->stage << 1 | c->message;
    for (const message *m = w->messages; m < w->messages + MESSAGES; m++)
        bits = bits << 6 | m->effects << 4 | hidden_for(w, m) << 2 | m->acknowledged << 1 | m->recorded;
    return bits;
}

static uint64_t action_id(const void *state, hs_action action) {
    return hs_id((uint64_t[]){verb_of(action), consumer_of(action), message_of(action)}, 3);
}

static void action_label(const void *state, hs_action action, char *text, size_t size) {
    verb what = verb_of(action);
    if (what == TICK)
        snprintf(text, size, "Tick");
    else if (what == DELIVER)
        snprintf(text, size, "Deliver(%d, %d)", consumer_of(action), message_of(action));
    else
        snprintf(text, size, "%s(%d)", what == STEP ? "Step" : "Crash", consumer_of(action));
}

static void state_label(const void *state, char *text, size_t size) {
    static const char *const stages[] = {"idle", "to check", "to apply", "to record", "to acknowledge"};
    static const char *const names[MESSAGES] = {" m0", " m1"};
    const world *w = state;
    const consumer *c = w->consumers;
    snprintf(text, size, "t=%d, c0 %s%s, c1 %s%s, effects m0=%d m1=%d", w->now, stages[c[0].stage],
             c[0].stage == IDLE ? "" : names[c[0].message], stages[c[1].stage],
             c[1].stage == IDLE ? "" : names[c[1].message], w->messages[0].effects, w->messages[1].effects);
}

const hs_model hairspring_model = {
    .version = HS_MODEL_VERSION,
    .state_size = sizeof(world),
    .actions = actions,
    .apply = apply,
    .properties = {{.name = "each message takes effect at most once", .holds = at_most_once}},
    .action_label = action_label,
    .state_label = state_label,
    .action_id = action_id,
    .signature = signature,
};
