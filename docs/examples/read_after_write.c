#include <hairspring/scenario.h>

static int64_t atomic;
static hs_stream increments, acks, reads, replies;
static hs_snapshot count;

static void increment(hs_scene *s, void *state, const void *request) {
    int *total = state;
    ++*total;
    hs_publish(s, count, total);
    hs_put(s, acks, (const int *)request);
}

static void answer(hs_scene *s, void *state) {
    const int *requests;
    int seen;
    hs_read_snapshot(s, count, &seen);
    for (size_t left = hs_batch(s, reads, &requests); left > 0; left--)
        hs_put(s, replies, &seen);
}

/* The fix: the handler that acknowledges a write also answers the reads. */
static void serve(hs_scene *s, void *state) {
    int *total = state;
    const int *requests;
    size_t written = hs_batch(s, increments, &requests);
    *total += (int)written;
    hs_put_many(s, acks, requests, written);
    for (size_t left = hs_batch(s, reads, &requests); left > 0; left--)
        hs_put(s, replies, total);
}

static void build(hs_scene *s) {
    hs_node server = hs_new_process(s, "server");
    increments = hs_new_stream(s, "increments", HS_ORDERED, HS_TYPE(int));
    acks = hs_new_stream(s, "acks", HS_ORDERED, HS_TYPE(int));
    reads = hs_new_stream(s, "reads", HS_ORDERED, HS_TYPE(int));
    replies = hs_new_stream(s, "replies", HS_ORDERED, HS_TYPE(int));
    if (atomic) {
        hs_tick tick = hs_on_tick(s, server, "serve", serve, sizeof(int));
        hs_takes_batch(s, tick, increments, "writes arrive at any time");
        hs_takes_batch(s, tick, reads, "reads arrive at any time");
    } else {
        count = hs_new_snapshot(s, server, "count", HS_TYPE(int));
        hs_on_item(s, server, "increment", increment, sizeof(int), increments);
        hs_tick tick = hs_on_tick(s, server, "answer", answer, 0);
        hs_takes_batch(s, tick, reads, "reads arrive at any time");
        hs_takes_snapshot(s, tick, count, "readers use a cached count");
    }
}

static void test(hs_scene *s) {
    hs_put_many(s, increments, HS_ITEMS(int, 1, 2));
    hs_assert_yields(s, acks, HS_ITEMS(int, 1));

    int seen;
    hs_put(s, reads, &(int){3});
    hs_next(s, replies, &seen);
    hs_assert(s, seen >= 1, "a read gave %d after a write was acknowledged", seen);
}

const hs_scenario hairspring_scenario = {
    .version = HS_SCENARIO_VERSION,
    .build = build,
    .test = test,
    .parameters = {{.name = "atomic", .value = &atomic, .max = 1}},
};
