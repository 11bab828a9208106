/* SPDX-License-Identifier: Apache-2.0 */
/* Describes a scenario test to Hairspring. For C99 and C++; there is no library to link.
 *
 * A scenario is a C file or a shared object that defines hairspring_scenario. The smallest is:
 *
 *     static hs_stream in, out;
 *
 *     static void echo(hs_scene *s, void *state, const void *item) { hs_put(s, out, (const int *)item); }
 *
 *     static void build(hs_scene *s) {
 *         in = hs_new_stream(s, "in", HS_ORDERED, HS_TYPE(int));
 *         out = hs_new_stream(s, "out", HS_ORDERED, HS_TYPE(int));
 *         hs_on_item(s, hs_new_process(s, "server"), "echo", echo, 0, in);
 *     }
 *
 *     static void test(hs_scene *s) {
 *         hs_put_many(s, in, HS_ITEMS(int, 1, 2));
 *         hs_assert_yields_only(s, out, HS_ITEMS(int, 1, 2));
 *     }
 *
 *     const hs_scenario hairspring_scenario = {.version = HS_SCENARIO_VERSION, .build = build, .test = test};
 *
 * build runs once. test runs from its first line once for each execution, and the handlers run inside its
 * calls. None of them may depend on rand(), the clock or a global that an earlier execution changed.
 *
 * Most calls are macros, which record their line and check the size of what `item` or `items` points to.
 * Items are copied as bytes. A call that ends an execution leaves by longjmp, so it runs no destructor.
 * A `why` is the author's explanation of a decision point, for traces. It and every name are copied. */
#ifndef HAIRSPRING_SCENARIO_H
#define HAIRSPRING_SCENARIO_H

#include <hairspring/model.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Names the layout of these structs. Later versions only add fields, and keep loading older scenarios. */
#define HS_SCENARIO_VERSION 1

/* The first argument of every call. */
typedef struct hs_scene {
    const struct hs_scene_calls *calls;
} hs_scene;

typedef struct hs_scenario {
    uint32_t version; /* HS_SCENARIO_VERSION */
    void (*build)(hs_scene *scene);
    void (*test)(hs_scene *scene);
    hs_parameter parameters[HS_PARAMETERS_MAX]; /* fixed before build runs; ends at the first empty entry */
} hs_scenario;

/* The one symbol that a scenario defines. */
extern __attribute__((visibility("default"))) const hs_scenario hairspring_scenario;

/* ---- The graph, which only build makes. Keep the handles in static variables. ---- */

typedef struct hs_node {
    uint32_t id;
} hs_node;

typedef struct hs_stream {
    uint32_t id;
    int32_t member; /* set by hs_to and hs_from */
} hs_stream;

typedef struct hs_snapshot {
    uint32_t id;
} hs_snapshot;

typedef struct hs_tick {
    uint32_t id;
} hs_tick;

typedef enum hs_ordering {
    HS_ORDERED,   /* each sender's items stay in order */
    HS_UNORDERED, /* any item may overtake any other */
} hs_ordering;

/* Write one line, as snprintf does. */
typedef void (*hs_label_fn)(const void *item, char *text, size_t size);
typedef int (*hs_compare_fn)(const void *a, const void *b);

/* What a stream carries or a snapshot holds. By default an item of 1, 2, 4 or 8 bytes is shown and sorted as
 * a signed integer, and any other as its bytes, padding included. */
typedef struct hs_item_type {
    size_t size;
    hs_label_fn label;
    hs_compare_fn compare; /* as for qsort */
} hs_item_type;

#define HS_TYPE(type) hs_item_type_of(sizeof(type), NULL, NULL)
#define HS_LABELLED_TYPE(type, label) hs_item_type_of(sizeof(type), label, NULL)

static inline hs_item_type hs_item_type_of(size_t size, hs_label_fn label, hs_compare_fn compare) {
    hs_item_type type = {size, label, compare};
    return type;
}

/* A handler has state_size bytes of state on each member of its node, zeroed for each execution. Handlers
 * share nothing but streams and snapshots. */
typedef void (*hs_item_fn)(hs_scene *scene, void *state, const void *item);
typedef void (*hs_tick_fn)(hs_scene *scene, void *state);

/* Each gives an hs_node. A cluster's members are numbered from 0. */
#define hs_new_process(s, name) HS_SCENE_CALL(s, new_node, name, false, 1)
#define hs_new_cluster(s, name, members) HS_SCENE_CALL(s, new_node, name, true, members)

/* Gives an hs_stream. Every handler that reads it gets every item. One that no handler reads is an output
 * port, from which the test receives; any other can serve the test as an input port. */
#define hs_new_stream(s, name, ordering, type) HS_SCENE_CALL(s, new_stream, name, ordering, type)

/* Gives an hs_snapshot: a value on each member of node, which starts as zeroes. */
#define hs_new_snapshot(s, node, name, type) HS_SCENE_CALL(s, new_snapshot, node, name, type)

/* Runs handler on each item as soon as it arrives, with no decision. Where the order of arrival is open (the
 * stream is unordered or has several senders), it may not have state, publish, or put on an ordered stream.
 */
#define hs_on_item(s, node, name, handler, state_size, stream)                                               \
    HS_SCENE_CALL(s, on_item, node, name, handler, state_size, stream, false, NULL)

/* A decision point: runs handler on one item at a time, at any time and in any order that the stream allows.
 */
#define hs_on_item_in_any_order(s, node, name, handler, state_size, stream, why)                             \
    HS_SCENE_CALL(s, on_item, node, name, handler, state_size, stream, true, why)

/* Gives an hs_tick: a handler that may run whenever one of its batches has an item waiting. */
#define hs_on_tick(s, node, name, handler, state_size)                                                       \
    HS_SCENE_CALL(s, on_tick, node, name, handler, state_size)

/* A decision point: each run of tick gets a prefix of each sender's waiting items, or any subset of them if
 * the stream is unordered. */
#define hs_takes_batch(s, tick, stream, why) HS_SCENE_CALL(s, takes_batch, tick, stream, why)

/* A decision point: each run of tick sees the version that it saw last, or any later one. A new version
 * does not make it run. The snapshot is on the tick's own node, or on a process. */
#define hs_takes_snapshot(s, tick, snapshot, why) HS_SCENE_CALL(s, takes_snapshot, tick, snapshot, why)

/* ---- In a handler or the test ---- */

/* `items, count` from a list, for C: hs_put_many(s, in, HS_ITEMS(int, 1, 2, 3)). */
#define HS_ITEMS(type, ...)                                                                                  \
    ((const type[]){__VA_ARGS__}), (sizeof((const type[]){__VA_ARGS__}) / sizeof(type))

/* Items for a cluster need an address: hs_put(s, hs_to(votes, 2), &vote). */
#define HS_EVERY_MEMBER (-1)

static inline hs_stream hs_to(hs_stream stream, int member) {
    stream.member = member;
    return stream;
}

/* (s, stream, item) and (s, stream, items, count) send: they queue the items, and run nothing. */
#define hs_put(s, stream, ...) HS_SCENE_ITEMS(s, put, "", false, stream, (__VA_ARGS__), 1)
#define hs_put_many(s, stream, ...) HS_SCENE_ITEMS(s, put, "", false, stream, __VA_ARGS__)

/* The same, but the group takes any order, even on an ordered stream. */
#define hs_put_many_unordered(s, stream, ...) HS_SCENE_ITEMS(s, put, "", true, stream, __VA_ARGS__)

/* A decision point: gives any number from 0 to count - 1. */
#define hs_any(s, count, why) HS_SCENE_CALL(s, any, count, why)

/* (s, condition, format, ...) fails the test unless condition holds. */
#define hs_assert(s, condition, ...)                                                                         \
    ((condition) ? (void)0 : (s)->calls->fail(s, hs_site_of(__FILE__, __LINE__, #condition), __VA_ARGS__))

/* (s, condition, format, ...) discards the execution unless condition holds. */
#define hs_continue_if(s, condition, ...) ((condition) ? (void)0 : HS_SCENE_CALL(s, discard, __VA_ARGS__))

/* ---- In a handler. What these give lasts until it returns. ---- */

/* Points *items at this run's batch, and gives its length. Where the order of arrival is open, only one order
 * is tried, so the handler must treat the batch as a set. */
#define hs_batch(s, stream, items)                                                                           \
    HS_SCENE_CALL(s, batch, stream, (void *)(items), sizeof **(items), false, NULL)

/* A decision point: the same, for a handler that does depend on the order. */
#define hs_batch_in_any_order(s, stream, items, why)                                                         \
    HS_SCENE_CALL(s, batch, stream, (void *)(items), sizeof **(items), true, why)

/* Copies the version that this run sees to *item. */
#define hs_read_snapshot(s, snapshot, item) HS_SCENE_CALL(s, read_snapshot, snapshot, item, sizeof *(item))

/* (s, snapshot, item) adds a version on this member, unless it equals the newest. One handler does this. */
#define hs_publish(s, snapshot, ...) HS_SCENE_CALL(s, publish, snapshot, (__VA_ARGS__), sizeof *(__VA_ARGS__))

/* This member's number. */
#define hs_member(s) (s)->calls->member(s, HS_SCENE_HERE)

/* The number of the member that sent the handler's item, or an item in a batch; 0 for a process or the test.
 */
#define hs_sender_of(s, item) HS_SCENE_CALL(s, sender_of, item)

/* ---- In the test ---- */

/* Narrows an output port to what one member of a cluster sent. */
static inline hs_stream hs_from(hs_stream port, int member) {
    port.member = member;
    return port;
}

/* These run only the work that they need, and fail the test if too little can ever arrive. The first two need
 * an ordered port with one sender; from any other, items are collected in sorted order, and if more have
 * arrived than are wanted, every pick of them is tried. */
#define hs_next(s, port, item) HS_SCENE_RECEIVE(s, next, port, item, sizeof *(item))
#define hs_assert_yields(s, port, ...)                                                                       \
    HS_SCENE_ITEMS(s, assert_yields, #port " yields " #__VA_ARGS__, 0, port, __VA_ARGS__)
#define hs_assert_yields_unordered(s, port, ...)                                                             \
    HS_SCENE_ITEMS(s, assert_yields, #port " yields " #__VA_ARGS__, HS_YIELDS_UNORDERED, port, __VA_ARGS__)
#define hs_collect_n(s, port, items, count)                                                                  \
    HS_SCENE_RECEIVE(s, collect_n, port, items, sizeof *(items), count, false)

/* These also check that nothing more can arrive. If a tick could still run, the search forks: one branch runs
 * all that is left, checks, and ends; the others skip the check and go on. */
#define hs_assert_no_more(s, port) HS_SCENE_RECEIVE(s, collect_n, port, NULL, 0, 0, true)
#define hs_assert_yields_only(s, port, ...)                                                                  \
    HS_SCENE_ITEMS(s, assert_yields, #port " yields only " #__VA_ARGS__, HS_YIELDS_ONLY, port, __VA_ARGS__)
#define hs_assert_yields_only_unordered(s, port, ...)                                                        \
    HS_SCENE_ITEMS(s, assert_yields, #port " yields only " #__VA_ARGS__,                                     \
                   HS_YIELDS_ONLY | HS_YIELDS_UNORDERED, port, __VA_ARGS__)
#define hs_collect_n_only(s, port, items, count)                                                             \
    HS_SCENE_RECEIVE(s, collect_n, port, items, sizeof *(items), count, true)

/* These run all that can run, and then give whether there is an item, or how many there are; more than
 * capacity fails the test. If they ran a tick, it is an error to send and then receive without hs_quiesce. */
#define hs_try_next(s, port, item) HS_SCENE_RECEIVE(s, try_next, port, item, sizeof *(item))
#define hs_collect(s, port, items, capacity)                                                                 \
    HS_SCENE_RECEIVE(s, collect, port, items, sizeof *(items), capacity)

/* Runs all that can run, so that nothing sent later is interleaved with it. */
#define hs_quiesce(s) (s)->calls->quiesce(s, HS_SCENE_HERE)

/* ---- What the macros expand to ---- */

typedef struct hs_site {
    const char *file;
    int line;
    const char *text; /* identifies a failure of the call */
} hs_site;

static inline hs_site hs_site_of(const char *file, int line, const char *text) {
    hs_site site = {file, line, text};
    return site;
}

enum {
    HS_YIELDS_UNORDERED = 1 << 0,
    HS_YIELDS_ONLY = 1 << 1
};

#define HS_SCENE_HERE hs_site_of(__FILE__, __LINE__, "")
#define HS_SCENE_CALL(s, call, ...) (s)->calls->call(s, HS_SCENE_HERE, __VA_ARGS__)
#define HS_SCENE_RECEIVE(s, call, port, ...)                                                                 \
    (s)->calls->call(s, hs_site_of(__FILE__, __LINE__, #port), port, __VA_ARGS__)
#define HS_SCENE_ITEMS(s, call, text, how, stream, items, count)                                             \
    (s)->calls->call(s, hs_site_of(__FILE__, __LINE__, text), stream, items, sizeof *(items), count, how)

typedef struct hs_scene_calls {
    hs_node (*new_node)(hs_scene *, hs_site, const char *name, bool is_cluster, int members);
    hs_stream (*new_stream)(hs_scene *, hs_site, const char *name, hs_ordering, hs_item_type);
    hs_snapshot (*new_snapshot)(hs_scene *, hs_site, hs_node, const char *name, hs_item_type);
    void (*on_item)(hs_scene *, hs_site, hs_node, const char *name, hs_item_fn, size_t state_size, hs_stream,
                    bool in_any_order, const char *why);
    hs_tick (*on_tick)(hs_scene *, hs_site, hs_node, const char *name, hs_tick_fn, size_t state_size);
    void (*takes_batch)(hs_scene *, hs_site, hs_tick, hs_stream, const char *why);
    void (*takes_snapshot)(hs_scene *, hs_site, hs_tick, hs_snapshot, const char *why);

    void (*put)(hs_scene *, hs_site, hs_stream, const void *items, size_t size, size_t count, bool unordered);
    int (*any)(hs_scene *, hs_site, int count, const char *why);
    void (*fail)(hs_scene *, hs_site, const char *format, ...)
        __attribute__((noreturn, format(printf, 3, 4)));
    void (*discard)(hs_scene *, hs_site, const char *format, ...)
        __attribute__((noreturn, format(printf, 3, 4)));

    size_t (*batch)(hs_scene *, hs_site, hs_stream, void *items, size_t size, bool in_any_order,
                    const char *why);
    void (*read_snapshot)(hs_scene *, hs_site, hs_snapshot, void *item, size_t size);
    void (*publish)(hs_scene *, hs_site, hs_snapshot, const void *item, size_t size);
    int (*member)(hs_scene *, hs_site);
    int (*sender_of)(hs_scene *, hs_site, const void *item);

    void (*next)(hs_scene *, hs_site, hs_stream, void *item, size_t size);
    void (*assert_yields)(hs_scene *, hs_site, hs_stream, const void *items, size_t size, size_t count,
                          unsigned how);
    void (*collect_n)(hs_scene *, hs_site, hs_stream, void *items, size_t size, size_t count, bool only);
    bool (*try_next)(hs_scene *, hs_site, hs_stream, void *item, size_t size);
    size_t (*collect)(hs_scene *, hs_site, hs_stream, void *items, size_t size, size_t capacity);
    void (*quiesce)(hs_scene *, hs_site);
} hs_scene_calls;

#ifdef __cplusplus
}
#endif

#endif
