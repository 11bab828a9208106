/* A register on three replicas. A write waits for two of them, so a read must ask two as well. */
#include <hairspring/scenario.h>
#include <stdio.h>

enum {
    REPLICAS = 3,
    WRITE_QUORUM = 2
};

typedef struct message {
    int is_write;
    int value; /* later writes have higher ones */
} message;

typedef struct coordination {
    int acks;
    int answers;
    int highest;
} coordination;

static int64_t read_quorum = 2;
static hs_stream requests, orders, answers, results;

static void label(const void *item, char *text, size_t size) {
    const message *m = item;
    snprintf(text, size, m->is_write ? "write(%d)" : m->value ? "read(%d)" : "read()", m->value);
}

static void broadcast(hs_scene *s, void *state, const void *request) {
    hs_put(s, hs_to(orders, HS_EVERY_MEMBER), (const message *)request);
}

static void store(hs_scene *s, void *state, const void *order) {
    int *value = state;
    message answer = *(const message *)order;
    if (!answer.is_write)
        answer.value = *value;
    else if (answer.value > *value)
        *value = answer.value;
    hs_put(s, answers, &answer);
}

static void tally(hs_scene *s, void *state, const void *item) {
    coordination *c = state;
    const message *answer = item;
    if (answer->is_write) {
        if (++c->acks == WRITE_QUORUM)
            hs_put(s, results, answer);
        return;
    }
    c->highest = answer->value > c->highest ? answer->value : c->highest;
    if (++c->answers == read_quorum)
        hs_put(s, results, &(message){.value = c->highest});
}

static void build(hs_scene *s) {
    hs_node coordinator = hs_new_process(s, "coordinator");
    hs_node replica = hs_new_cluster(s, "replica", REPLICAS);
    hs_item_type type = HS_LABELLED_TYPE(message, label);
    requests = hs_new_stream(s, "requests", HS_ORDERED, type);
    orders = hs_new_stream(s, "orders", HS_UNORDERED, type);
    answers = hs_new_stream(s, "answers", HS_UNORDERED, type);
    results = hs_new_stream(s, "results", HS_ORDERED, type);
    hs_on_item(s, coordinator, "broadcast", broadcast, 0, requests);
    hs_on_item_in_any_order(s, replica, "store", store, sizeof(int), orders, "the network reorders");
    hs_on_item_in_any_order(s, coordinator, "tally", tally, sizeof(coordination), answers, "so do replies");
}

static void test(hs_scene *s) {
    message write = {.is_write = 1, .value = 7}, read = {0};
    hs_put(s, requests, &write);
    hs_assert_yields(s, results, &write, 1);
    hs_put(s, requests, &read);
    hs_next(s, results, &read);
    hs_assert(s, read.value == write.value, "read %d after writing %d", read.value, write.value);
}

const hs_scenario hairspring_scenario = {
    .version = HS_SCENARIO_VERSION,
    .build = build,
    .test = test,
    .parameters = {{.name = "read_quorum", .value = &read_quorum, .min = 1, .max = REPLICAS}},
};
