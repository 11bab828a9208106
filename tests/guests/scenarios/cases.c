/* SPDX-License-Identifier: Apache-2.0 */
/* Small scenarios, one for each count and rule, in one file so that it is compiled once. `case` picks one. */
#include <hairspring/scenario.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* clang-format off */
#define CASES(X) \
    X(no_decision, piped) X(unordered_without_decision, piped_unordered) X(ordered, batched) \
    X(beside_constant, with_constant) X(unordered, batched_unordered) X(order_in_batch, shuffled) \
    X(order_alone, observed) X(triggered_sum, with_trigger) X(own_sum, with_own_sum) \
    X(snapshot_alone, with_snapshot_alone) X(two_inputs, with_two_inputs) X(lanes, gathered) \
    X(unordered_group, piped) X(next_is_lazy, batched) X(collect_n_is_lazy, batched) \
    X(next_starves, batched) X(collect_n_starves, batched) X(yields_starves, batched) \
    X(yields_wrong, batched) X(yields_unordered_wrong, batched_unordered) \
    X(collects_sorted, batched_unordered) X(free_check, piped) X(fork_no_more, counted) \
    X(fork_only, counted) X(fork_only_unordered, counted) X(fork_collect_n_only, counted) \
    X(sibling_sees_pending, counted) X(check_comes_first, wide) X(extra_item, batched) \
    X(extra_unordered_item, batched_unordered) X(extra_collected_item, batched) \
    X(try_next_drains, batched) X(receive_after_try_next, batched) X(receive_after_collect, batched) \
    X(collect_overflows, batched) X(phases, batched) X(barrier, counted) X(discard_some, batched) \
    X(discard_all, batched) X(discard_instead, batched) X(members, scattered) \
    X(same_snapshot, with_own_sum) X(no_items, with_two_inputs) X(combination, piped) X(crash, fragile) \
    X(endless, looped) X(leaky, batched) X(wrong_size, piped) X(unmade_stream, piped) \
    X(next_unordered, piped_unordered) X(next_from_many, scattered) X(no_address, scattered) \
    X(no_such_member, scattered) X(hidden_order, folded_unordered) X(late_build, piped) \
    X(receive_from_input, piped) X(any_two, piped_unordered) X(any_three_in_lanes, scattered) \
    X(overtaken, piped_unordered) X(long_trace, batched) X(rotated, watched) X(undecided, piped) \
    X(flood, piped) X(flooded_batch, shuffled_in_order) X(slow_sender, piped) X(made_up_names, numbered) \
    X(negative_put, piped) X(negative_yields, piped) X(negative_collect_n, piped) X(null_yields, piped) \
    X(polls, piped)
/* clang-format on */

#define ITEMS_MAX 16

static int64_t which, n = 4, variant;
static hs_stream in, other, out, sizes, middle;
static hs_snapshot sum;
static const int numbers[ITEMS_MAX] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
static int got[ITEMS_MAX];
static int ticks; /* in this execution */

/* ---- Handlers ---- */

static void pass_on(hs_scene *s, void *state, const void *item) {
    hs_put(s, out, (const int *)item);
}

static void add(hs_scene *s, void *state, const void *item) {
    int *total = state;
    *total += *(const int *)item;
    hs_publish(s, sum, total);
}

static void pass_batch(hs_scene *s, void *state) {
    const int *items;
    size_t count = hs_batch(s, in, &items);
    ticks++;
    hs_put_many(s, out, items, count);
}

static void pass_shuffled(hs_scene *s, void *state) {
    const int *items;
    size_t count = hs_batch_in_any_order(s, in, &items, "the order shows");
    hs_put_many(s, out, items, count);
}

static void pass_sum(hs_scene *s, void *state) {
    int seen;
    hs_read_snapshot(s, sum, &seen);
    hs_put(s, out, &seen);
}

static void count_batch(hs_scene *s, void *state) {
    const int *items;
    hs_put(s, sizes, &(int){(int)hs_batch(s, other, &items)});
}

static void pass_and_count(hs_scene *s, void *state) {
    pass_batch(s, state);
    count_batch(s, state);
}

static void tag(hs_scene *s, void *state, const void *item) {
    hs_put(s, middle, &(int){*(const int *)item * 10 + hs_member(s)});
}

static void gather(hs_scene *s, void *state) {
    const int *items;
    size_t count = hs_batch(s, middle, &items);
    int *last = state;
    for (size_t i = 0; i < count; i++) {
        int sender = hs_sender_of(s, &items[i]);
        hs_assert(s, items[i] % 10 == sender && items[i] > last[sender], "%d from %d", items[i], sender);
        last[sender] = items[i];
    }
}

static void crash_on_single(hs_scene *s, void *state) {
    const int *items;
    if (hs_batch(s, in, &items) == 1 && *items == 2)
        abort();
}

static void send_again(hs_scene *s, void *state) {
    hs_put(s, in, numbers);
}

/* ---- Graphs ---- */

static hs_stream stream(hs_scene *s, const char *name, hs_ordering ordering) {
    return hs_new_stream(s, name, ordering, HS_TYPE(int));
}

static hs_node ports(hs_scene *s, hs_ordering ordering) {
    in = stream(s, "in", ordering);
    out = stream(s, "out", ordering);
    other = stream(s, "other", HS_ORDERED);
    sizes = stream(s, "sizes", HS_ORDERED);
    return hs_new_process(s, "p");
}

static hs_tick ticking(hs_scene *s, hs_node node, hs_tick_fn handler) {
    hs_tick tick = hs_on_tick(s, node, "tick", handler, 0);
    hs_takes_batch(s, tick, in, "batches vary");
    return tick;
}

static void summing(hs_scene *s, hs_node node, hs_tick tick, hs_stream addends) {
    sum = hs_new_snapshot(s, node, "sum", HS_TYPE(int));
    hs_on_item(s, node, "add", add, sizeof(int), addends);
    hs_takes_snapshot(s, tick, sum, "the sum lags");
}

static void piped(hs_scene *s) {
    hs_node node = ports(s, HS_ORDERED);
    hs_on_item(s, node, "pass", pass_on, 0, in);
}

static void piped_unordered(hs_scene *s) {
    hs_node node = ports(s, HS_UNORDERED);
    hs_on_item(s, node, "pass", pass_on, 0, in);
}

static void folded_unordered(hs_scene *s) {
    hs_node node = ports(s, HS_UNORDERED);
    hs_on_item(s, node, "pass", pass_on, sizeof(int), in);
}

static void observed(hs_scene *s) {
    hs_node node = ports(s, HS_UNORDERED);
    hs_on_item_in_any_order(s, node, "pass", pass_on, 0, in, "the order shows");
}

static void batched(hs_scene *s) {
    ticking(s, ports(s, HS_ORDERED), pass_batch);
}

static void batched_unordered(hs_scene *s) {
    ticking(s, ports(s, HS_UNORDERED), pass_batch);
}

static void shuffled(hs_scene *s) {
    ticking(s, ports(s, HS_UNORDERED), pass_shuffled);
}

static void shuffled_in_order(hs_scene *s) {
    ticking(s, ports(s, HS_ORDERED), pass_shuffled);
}

static void numbered(hs_scene *s) {
    char name[16], why[16];
    ports(s, HS_ORDERED);
    for (int i = 0; i < 2; i++) {
        snprintf(name, sizeof name, "n%d", i);
        snprintf(why, sizeof why, "reason %d", i);
        hs_node node = hs_new_process(s, name);
        middle = stream(s, name, HS_ORDERED);
        sum = hs_new_snapshot(s, node, name, HS_TYPE(int));
        hs_on_item_in_any_order(s, node, name, add, sizeof(int), middle, why);
    }
    name[0] = why[0] = '?';
}

static void fragile(hs_scene *s) {
    ticking(s, ports(s, HS_ORDERED), crash_on_single);
}

static void looped(hs_scene *s) {
    ticking(s, ports(s, HS_ORDERED), send_again);
}

static void with_constant(hs_scene *s) {
    hs_node node = ports(s, HS_ORDERED);
    summing(s, node, ticking(s, node, pass_batch), other);
}

static void with_trigger(hs_scene *s) {
    hs_node node = ports(s, HS_ORDERED);
    summing(s, node, ticking(s, node, pass_sum), other);
}

static void with_own_sum(hs_scene *s) {
    hs_node node = ports(s, HS_ORDERED);
    summing(s, node, ticking(s, node, pass_sum), in);
}

static void with_snapshot_alone(hs_scene *s) {
    hs_node node = ports(s, HS_ORDERED);
    summing(s, node, hs_on_tick(s, node, "tick", pass_sum, 0), in);
}

static void with_two_inputs(hs_scene *s) {
    hs_takes_batch(s, ticking(s, ports(s, HS_ORDERED), pass_and_count), other, "so do these");
}

/* in goes straight to out, and other is counted by a tick. */
static void counted(hs_scene *s) {
    hs_node node = ports(s, HS_ORDERED);
    hs_on_item(s, node, "pass", pass_on, 0, in);
    hs_takes_batch(s, hs_on_tick(s, node, "count", count_batch, 0), other, "batches vary");
}

/* Only the last way of batching other, one item at a time, leaks an item to out. */
static void leak_at_last(hs_scene *s, void *state) {
    if (++*(int *)state == ITEMS_MAX)
        hs_put(s, out, numbers);
}

static void wide(hs_scene *s) {
    hs_node node = ports(s, HS_ORDERED);
    hs_takes_batch(s, hs_on_tick(s, node, "leak", leak_at_last, sizeof(int)), other, "batches vary");
}

static hs_node spread(hs_scene *s) {
    hs_node node = ports(s, HS_ORDERED);
    middle = stream(s, "middle", HS_ORDERED);
    hs_on_item(s, hs_new_cluster(s, "c", 3), "tag", tag, 0, in);
    return node;
}

static void scattered(hs_scene *s) {
    spread(s);
}

static void gathered(hs_scene *s) {
    hs_node node = spread(s);
    hs_takes_batch(s, hs_on_tick(s, node, "gather", gather, 3 * sizeof(int)), middle, "batches vary");
}

/* ---- Counts ---- */

static void feed(hs_scene *s) {
    hs_put_many(s, in, numbers, (size_t)n);
}

static void ordered(hs_scene *s) {
    feed(s);
    hs_assert_yields_only(s, out, numbers, (size_t)n);
}

static void unordered(hs_scene *s) {
    hs_put_many_unordered(s, in, numbers, (size_t)n);
    hs_assert_yields_only_unordered(s, out, numbers, (size_t)n);
}

#define no_decision ordered
#define beside_constant ordered
#define unordered_without_decision unordered
#define order_in_batch unordered
#define order_alone unordered
#define unordered_group unordered

/* With a variant, it discards all but the executions that see that sum. */
static void triggered_sum(hs_scene *s) {
    hs_put_many(s, other, numbers, (size_t)n);
    hs_put(s, in, numbers);
    hs_next(s, out, got);
    hs_continue_if(s, variant == 0 || got[0] == variant - 1, "saw %d", got[0]);
}

static void own_sum(hs_scene *s) {
    feed(s);
    size_t count = hs_collect(s, out, got, ITEMS_MAX);
    for (size_t i = 1; i < count; i++)
        hs_assert(s, got[i] >= got[i - 1], "the snapshot went back");
}

static void snapshot_alone(hs_scene *s) {
    feed(s);
    hs_assert_no_more(s, out);
}

static void two_inputs(hs_scene *s) {
    feed(s);
    hs_put_many(s, other, numbers, (size_t)n);
    hs_quiesce(s);
}

static void lanes(hs_scene *s) {
    hs_put_many(s, hs_to(in, HS_EVERY_MEMBER), numbers, (size_t)n);
    hs_quiesce(s);
}

/* ---- Waiting ---- */

static void next_is_lazy(hs_scene *s) {
    feed(s);
    hs_assert(s, ticks == 0, "sending ran a tick");
    hs_next(s, out, got);
    hs_assert(s, ticks == 1 && got[0] == 1, "%d ticks gave %d", ticks, got[0]);
}

static void collect_n_is_lazy(hs_scene *s) {
    feed(s);
    hs_collect_n(s, out, got, 2);
    hs_assert(s, ticks <= 2 && got[0] == 1 && got[1] == 2, "%d ticks gave %d, %d", ticks, got[0], got[1]);
}

static void next_starves(hs_scene *s) {
    hs_next(s, out, got);
}

static void collect_n_starves(hs_scene *s) {
    feed(s);
    hs_collect_n(s, out, got, 5);
}

static void yields_starves(hs_scene *s) {
    feed(s);
    hs_assert_yields(s, out, numbers, 6);
}

static void yields_wrong(hs_scene *s) {
    feed(s);
    hs_assert_yields(s, out, HS_ITEMS(int, 1, 3));
}

static void yields_unordered_wrong(hs_scene *s) {
    hs_put_many(s, in, HS_ITEMS(int, 1, 1));
    hs_assert_yields_unordered(s, out, HS_ITEMS(int, 2, 1, 3));
}

static void collects_sorted(hs_scene *s) {
    hs_put_many(s, in, HS_ITEMS(int, 256, -1, 2));
    if (hs_any(s, 2, "either call"))
        hs_collect_n(s, out, got, 3);
    else
        hs_collect(s, out, got, 3);
    hs_assert(s, got[0] == -1 && got[1] == 2 && got[2] == 256, "%d, %d, %d", got[0], got[1], got[2]);
}

static void any_two(hs_scene *s) {
    feed(s);
    hs_collect_n(s, out, got, 2);
    hs_collect_n_only(s, out, got + 2, 2);
    hs_assert(s, got[0] * got[1] * got[2] * got[3] == 24, "an item was lost");
}

static void any_three_in_lanes(hs_scene *s) {
    hs_put_many(s, hs_to(in, HS_EVERY_MEMBER), numbers, 2);
    hs_collect_n(s, middle, got, 3);
    hs_assert(s, got[2] < 20 || got[2] - 10 == got[0] || got[2] - 10 == got[1], "%d overtook", got[2]);
}

static void overtaken(hs_scene *s) {
    hs_put_many(s, in, numbers, 2);
    hs_assert_yields_unordered(s, out, numbers, 1);
}

/* ---- Nothing more ---- */

static void free_check(hs_scene *s) {
    ordered(s);
    ordered(s);
    hs_continue_if(s, variant == 0, "got past both checks");
}

/* Only an execution that skipped the check gets here. */
static void go_on(hs_scene *s) {
    hs_put(s, other, numbers);
    hs_collect(s, sizes, got, ITEMS_MAX);
    hs_continue_if(s, false, "went on");
}

static void fork_no_more(hs_scene *s) {
    hs_put_many(s, other, numbers, 2);
    hs_assert_no_more(s, out);
    go_on(s);
}

static void fork_only(hs_scene *s) {
    hs_put_many(s, other, numbers, 2);
    ordered(s);
    go_on(s);
}

static void fork_only_unordered(hs_scene *s) {
    hs_put_many(s, other, numbers, 2);
    feed(s);
    hs_assert_yields_only_unordered(s, out, HS_ITEMS(int, 4, 3, 2, 1));
    go_on(s);
}

static void fork_collect_n_only(hs_scene *s) {
    hs_put_many(s, other, numbers, 2);
    feed(s);
    hs_collect_n_only(s, out, got, 4);
    go_on(s);
}

static void sibling_sees_pending(hs_scene *s) {
    hs_put(s, other, numbers);
    hs_assert_no_more(s, out);
    hs_put(s, other, numbers);
    hs_assert_yields(s, sizes, HS_ITEMS(int, 1));
}

static void check_comes_first(hs_scene *s) {
    hs_put_many(s, other, numbers, ITEMS_MAX);
    hs_assert_no_more(s, out);
    hs_assert(s, false, "went on");
}

static void extra_item(hs_scene *s) {
    feed(s);
    hs_assert_yields_only(s, out, numbers, 3);
}

static void extra_unordered_item(hs_scene *s) {
    feed(s);
    hs_assert_yields_only_unordered(s, out, numbers, 3);
}

static void extra_collected_item(hs_scene *s) {
    feed(s);
    hs_collect_n_only(s, out, got, 3);
}

/* ---- Draining ---- */

static void try_next_drains(hs_scene *s) {
    feed(s);
    hs_assert(s, hs_try_next(s, out, got) && got[0] == 1, "no first item");
    hs_continue_if(s, variant == 0, "stops at the first");
    hs_assert(s, hs_collect(s, out, got, ITEMS_MAX) == 3 && got[2] == 4, "not the rest");
    hs_assert(s, !hs_try_next(s, out, got), "one too many");
}

static void receive_after_try_next(hs_scene *s) {
    feed(s);
    hs_try_next(s, out, got);
    ordered(s);
}

static void receive_after_collect(hs_scene *s) {
    feed(s);
    hs_collect(s, out, got, ITEMS_MAX);
    ordered(s);
}

static void collect_overflows(hs_scene *s) {
    feed(s);
    hs_collect(s, out, got, 3);
}

static void phases(hs_scene *s) {
    feed(s);
    hs_collect(s, out, got, ITEMS_MAX);
    hs_quiesce(s);
    feed(s);
    hs_quiesce(s);
    hs_collect(s, out, got, ITEMS_MAX);
    ordered(s);
}

static void barrier(hs_scene *s) {
    hs_put(s, other, numbers);
    if (variant == 0)
        hs_quiesce(s);
    hs_put(s, other, numbers);
    hs_assert_yields_only(s, sizes, HS_ITEMS(int, 1, 1));
}

/* ---- Discards ---- */

static void discard_some(hs_scene *s) {
    ordered(s);
    hs_continue_if(s, ticks == 2, "it took %d", ticks);
    hs_assert(s, ticks == 2, "a discarded execution went on");
}

static void discard_all(hs_scene *s) {
    ordered(s);
    hs_continue_if(s, ticks > n, "only %d", ticks);
}

static void discard_instead(hs_scene *s) {
    ordered(s);
    hs_continue_if(s, variant == 0 || ticks < 4, "%d ticks are too many", ticks);
    hs_assert(s, ticks < 4, "one by one");
}

/* ---- Clusters and traces ---- */

static void members(hs_scene *s) {
    hs_put(s, hs_to(in, 2), &(int){1});
    hs_put(s, hs_to(in, HS_EVERY_MEMBER), &(int){2});
    hs_assert_yields_only(s, hs_from(middle, 2), HS_ITEMS(int, 12, 22));
    hs_assert_yields_only_unordered(s, middle, HS_ITEMS(int, 21, 20));
}

static void same_snapshot(hs_scene *s) {
    hs_put_many(s, in, numbers, 2);
    hs_assert(s, hs_collect(s, out, got, 2) == 1 || got[0] != got[1], "saw %d twice", got[0]);
}

static void no_items(hs_scene *s) {
    hs_put(s, in, numbers);
    hs_put(s, other, numbers);
    hs_assert_yields(s, sizes, HS_ITEMS(int, 1));
}

/* One in 2^32 by chance, but each right digit reaches new code. */
static void combination(hs_scene *s) {
    static volatile int depth;
    for (int i = 0; i < 8; i++)
        got[i] = hs_any(s, 16, "a digit");
        /* clang-format off */
#define DIGIT(i, digit) if (got[i] != (digit)) return; depth = i;
    DIGIT(0, 3) DIGIT(1, 14) DIGIT(2, 1) DIGIT(3, 5) DIGIT(4, 9) DIGIT(5, 2) DIGIT(6, 6) DIGIT(7, 11)
    hs_assert(s, depth < 7, "the lock is open");
    /* clang-format on */
}

static void long_trace(hs_scene *s) {
    for (int i = 0; i < 1300; i++) {
        hs_put(s, in, numbers);
        hs_next(s, out, got);
    }
    hs_assert(s, false, "at long last");
}

static void watch(hs_scene *s, void *state, const void *item) {
    int *in_place = state;
    *in_place += *(const int *)item == (*in_place + 1) % n + 1 ? 1 : ITEMS_MAX + 1;
    hs_assert(s, *in_place != n, "it is rotated");
}

static void watched(hs_scene *s) {
    in = hs_new_stream(s, "in", HS_ORDERED, HS_TYPE(int));
    hs_on_item(s, hs_new_process(s, "p"), "watch", watch, sizeof(int), in);
}

static void rotated(hs_scene *s) {
    hs_put_many_unordered(s, in, numbers, (size_t)n);
    hs_quiesce(s);
}

static void made_up_names(hs_scene *s) {
    hs_put(s, middle, numbers);
    hs_next(s, out, got);
}

/* ---- Long executions ---- */

#define FLOOD 500000

static int many[FLOOD];

static void flood(hs_scene *s) {
    hs_put_many(s, in, many, FLOOD);
    for (int i = 0; i < FLOOD / 2; i++)
        hs_collect_n(s, out, got, 1);
    hs_assert_yields_only(s, out, many, FLOOD / 2);
}

static void flooded_batch(hs_scene *s) {
    hs_put_many(s, in, many, FLOOD);
    hs_next(s, out, got);
}

static void slow_sender(hs_scene *s) {
    for (int i = 0; i < 15; i++) {
        usleep(100000);
        hs_put(s, in, numbers);
    }
}

static void polls(hs_scene *s) {
    while (!hs_try_next(s, out, got))
        usleep(1000);
}

/* ---- Mistakes ---- */

static void crash(hs_scene *s) {
    feed(s);
    hs_quiesce(s);
}

#define endless crash
#define hidden_order crash

static void undecided(hs_scene *s) {
    for (;;)
        hs_any(s, 2, "it cannot make up its mind");
}

static void leaky(hs_scene *s) {
    static size_t executions;
    hs_put_many(s, in, numbers, 2 + executions++ % 7);
    hs_quiesce(s);
}

static void wrong_size(hs_scene *s) {
    hs_put(s, in, &(char){1});
}

static void negative_put(hs_scene *s) {
    hs_put_many(s, in, numbers, (size_t)(n - 5));
}

static void negative_yields(hs_scene *s) {
    hs_assert_yields(s, out, numbers, (size_t)(n - 5));
}

static void negative_collect_n(hs_scene *s) {
    hs_collect_n(s, out, got, (size_t)(n - 5));
}

static void null_yields(hs_scene *s) {
    hs_assert_yields(s, out, (const int *)NULL, 1);
}

static void unmade_stream(hs_scene *s) {
    hs_put(s, middle, numbers);
}

static void next_unordered(hs_scene *s) {
    feed(s);
    hs_next(s, out, got);
}

static void next_from_many(hs_scene *s) {
    hs_put(s, hs_to(in, HS_EVERY_MEMBER), numbers);
    hs_next(s, middle, got);
}

#define no_address feed

static void no_such_member(hs_scene *s) {
    hs_put(s, hs_to(in, 3), numbers);
}

static void late_build(hs_scene *s) {
    hs_new_process(s, "late");
}

static void receive_from_input(hs_scene *s) {
    hs_next(s, in, got);
}

#define ROW(name, graph) {graph, name},
#define NAME(name, graph) #name,
static const struct {
    void (*build)(hs_scene *);
    void (*test)(hs_scene *);
} cases[] = {CASES(ROW)};
static const char *const names[] = {CASES(NAME)};

static void build(hs_scene *s) {
    cases[which].build(s);
}

static void test(hs_scene *s) {
    ticks = 0;
    cases[which].test(s);
}

const hs_scenario hairspring_scenario = {
    .version = HS_SCENARIO_VERSION,
    .build = build,
    .test = test,
    .parameters = {{"case", &which, 0, sizeof names / sizeof *names - 1, names},
                   {"n", &n, 1, ITEMS_MAX},
                   {"variant", &variant, 0, 100}},
};
