/* SPDX-License-Identifier: Apache-2.0 */
/* Two clerks each pay 60 out of an account that holds 100. Each checks the balance first. */
#include <hairspring/model.h>
#include <stdio.h>

enum {
    CLERKS = 2,
    PAYMENT = 60
};
enum {
    CHECKING,
    PAYING,
    DONE
};

typedef struct bank {
    int balance;
    int stage[CLERKS];
} bank;

static void init(void *state, size_t index) {
    bank *b = state;
    b->balance = 100;
}

/* An action is the number of the clerk who moves next. */
static void actions(const void *state, hs_actions *enabled) {
    const bank *b = state;
    for (int clerk = 0; clerk < CLERKS; clerk++)
        if (b->stage[clerk] != DONE)
            hs_offer(enabled, clerk);
}

static void apply(void *state, hs_action clerk) {
    bank *b = state;
    if (b->stage[clerk] == CHECKING) {
        b->stage[clerk] = b->balance >= PAYMENT ? PAYING : DONE;
    } else {
        b->balance -= PAYMENT;
        b->stage[clerk] = DONE;
    }
}

static bool in_credit(const void *state) {
    const bank *b = state;
    return b->balance >= 0;
}

static void action_label(const void *state, hs_action clerk, char *text, size_t size) {
    const bank *b = state;
    snprintf(text, size, "clerk %d %s", (int)clerk, b->stage[clerk] == CHECKING ? "checks" : "pays");
}

static void state_label(const void *state, char *text, size_t size) {
    const bank *b = state;
    snprintf(text, size, "balance %d", b->balance);
}

const hs_model hairspring_model = {
    .version = HS_MODEL_VERSION,
    .state_size = sizeof(bank),
    .init = init,
    .actions = actions,
    .apply = apply,
    .properties = {{.name = "the account is never overdrawn", .holds = in_credit}},
    .action_label = action_label,
    .state_label = state_label,
};
