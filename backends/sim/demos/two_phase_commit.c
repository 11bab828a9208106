/* SPDX-License-Identifier: Apache-2.0 */
/* Two-phase commit, after the specification in Gray and Lamport's "Consensus on Transaction Commit".
 *
 * Each resource manager either prepares or aborts. The coordinator commits once it has heard that all are
 * prepared, and may abort until then. A message that was sent can arrive at any time, and any number of
 * times.
 *
 *     hairspringctl check two-phase-commit --param managers=7 */
#include <hairspring/model.h>
#include <stdio.h>

enum {
    MANAGERS_MAX = 15
};

static int64_t managers = 3;
static uint64_t everyone;

/* A state is one word: four sets of managers, with a bit for each manager, and the coordinator's decision.
 * A manager in neither of the first two sets is working, or prepared if it has said so. Commit and Abort are
 * sent as the decision is made, so the decision stands for its message too. */
enum {
    COMMITTED = 0,
    ABORTED = MANAGERS_MAX,
    SAID_PREPARED = 2 * MANAGERS_MAX,
    HEARD_PREPARED = 3 * MANAGERS_MAX,
    DECIDED_COMMIT = 4 * MANAGERS_MAX,
    DECIDED_ABORT,
};

static uint64_t set_at(const void *state, int place) {
    return *(const uint64_t *)state >> place & everyone;
}

static bool has(const void *state, int bit) {
    return *(const uint64_t *)state >> bit & 1;
}

/* Every action sets one bit, and is that bit. */
static void offer_each(hs_actions *enabled, uint64_t set, int place) {
    for (uint64_t bits = set << place; bits; bits &= bits - 1)
        hs_offer(enabled, bits & -bits);
}

/* A manager that chooses to abort differs from one that is told to only in the trace. */
#define BY_CHOICE (UINT64_C(1) << 63)

static void actions(const void *state, hs_actions *enabled) {
    uint64_t prepared = set_at(state, SAID_PREPARED);
    uint64_t working = everyone & ~(prepared | set_at(state, COMMITTED) | set_at(state, ABORTED));
    if (has(state, DECIDED_COMMIT)) {
        offer_each(enabled, everyone, COMMITTED);
    } else if (has(state, DECIDED_ABORT)) {
        offer_each(enabled, everyone, ABORTED);
    } else {
        if (set_at(state, HEARD_PREPARED) == everyone)
            hs_offer(enabled, UINT64_C(1) << DECIDED_COMMIT);
        hs_offer(enabled, UINT64_C(1) << DECIDED_ABORT);
        offer_each(enabled, prepared, HEARD_PREPARED);
    }
    for (; working; working &= working - 1) {
        uint64_t manager = working & -working;
        hs_offer(enabled, manager << SAID_PREPARED);
        hs_offer(enabled, manager << ABORTED | BY_CHOICE);
    }
}

static void apply(void *state, hs_action action) {
    *(uint64_t *)state |= action & ~BY_CHOICE;
}

static bool is_consistent(const void *state) {
    return !set_at(state, COMMITTED) || !set_at(state, ABORTED);
}

static bool all_committed(const void *state) {
    return set_at(state, COMMITTED) == everyone;
}

static bool all_aborted(const void *state) {
    return set_at(state, ABORTED) == everyone;
}

/* Managers differ only in their numbers, so sorting them by their four bits gives one state for all orders.
 */
static void canonicalize(void *state) {
    const uint64_t first = UINT64_C(1) << COMMITTED | UINT64_C(1) << ABORTED | UINT64_C(1) << SAID_PREPARED |
                           UINT64_C(1) << HEARD_PREPARED;
    uint64_t *word = state, sorted[MANAGERS_MAX];
    for (int manager = 0; manager < managers; manager++) {
        uint64_t own = *word >> manager & first;
        int at = manager;
        for (; at > 0 && sorted[at - 1] > own; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = own;
    }
    *word &= ~(first * everyone);
    for (int manager = 0; manager < managers; manager++)
        *word |= sorted[manager] << manager;
}

static void action_label(const void *state, hs_action action, char *text, size_t size) {
    static const char *const formats[] = {"manager %d receives Commit", "manager %d receives Abort",
                                          "manager %d prepares", "the coordinator receives Prepared(%d)"};
    int bit = __builtin_ctzll(action);
    if (bit >= DECIDED_COMMIT)
        snprintf(text, size, "the coordinator %s", bit == DECIDED_COMMIT ? "commits" : "aborts");
    else
        snprintf(text, size, action & BY_CHOICE ? "manager %d chooses to abort" : formats[bit / MANAGERS_MAX],
                 bit % MANAGERS_MAX);
}

static const char *phase_of(const void *state, int manager) {
    return has(state, COMMITTED + manager)       ? "committed"
           : has(state, ABORTED + manager)       ? "aborted"
           : has(state, SAID_PREPARED + manager) ? "prepared"
                                                 : "working";
}

static void state_label(const void *state, char *text, size_t size) {
    size_t used = (size_t)snprintf(text, size, "coordinator %s; managers",
                                   has(state, DECIDED_COMMIT)  ? "committed"
                                   : has(state, DECIDED_ABORT) ? "aborted"
                                                               : "undecided");
    for (int manager = 0; manager < managers && used < size; manager++)
        used += (size_t)snprintf(text + used, size - used, "%s %s%s", manager ? "," : "",
                                 phase_of(state, manager),
                                 has(state, HEARD_PREPARED + manager) ? " (heard)" : "");
}

static const char *configure(hs_model *model) {
    everyone = (UINT64_C(1) << managers) - 1;
    return NULL;
}

const hs_model hairspring_model = {
    .version = HS_MODEL_VERSION,
    .state_size = sizeof(uint64_t),
    .actions = actions,
    .apply = apply,
    .properties =
        {
            {"no manager commits while another aborts", is_consistent, HS_ALWAYS},
            {"all managers commit", all_committed, HS_SOMETIMES},
            {"all managers abort", all_aborted, HS_SOMETIMES},
        },
    .action_label = action_label,
    .state_label = state_label,
    .parameters = {{"managers", &managers, 1, MANAGERS_MAX, .description = "resource managers"}},
    .configure = configure,
    .canonicalize = canonicalize,
};
