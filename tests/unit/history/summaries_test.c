/* SPDX-License-Identifier: Apache-2.0 */
/* set-full and counter, against their rules followed word for word on random histories. */
#include "protocol/base/macro.h"
#include "protocol/base/rng.h"
#include "tests/unit/history/script.h"

enum {
    HISTORIES = 100000,
    EVENTS = 14,
    PROCESSES = 3,
    ELEMENTS = 3,
    NONE = -1,
    TICK_NS = 400000, /* so that some latencies fall short of a millisecond */
};

typedef struct event {
    hs_history_type type;
    bool adds;
    int amount;    /* what an add adds, or what a counter's read saw */
    unsigned seen; /* by a set's read, as bits */
    int invocation, completion;
} event;

static event events[EVENTS];

static hs_datum value_of(const event *one, bool is_set) {
    hs_datum members[ELEMENTS];
    size_t count = 0;
    for (int element = 0; element < ELEMENTS; element++)
        if (one->seen >> element & 1)
            members[count++] = number(element);
    return one->adds || !is_set ? number(one->amount) : hs_datum_vector(history, members, count);
}

/* Adds the events of the operations whose bits are in kept. */
static void add_events(bool is_set, uint32_t kept) {
    hs_history_clear(history);
    uint32_t numbers[EVENTS], count = 0;
    for (int at = 0; at < EVENTS; at++) {
        const event *one = &events[at];
        numbers[at] = one->invocation == at ? count++ : numbers[one->invocation];
        if (kept >> numbers[at] & 1)
            hs_history_add(history, &(hs_history_event){HS_HISTORY_VERSION, one->type, one->invocation,
                                                        string(one->adds ? "add" : "read"),
                                                        .value = value_of(one, is_set),
                                                        .time_ns = (at + 1) * TICK_NS});
    }
}

static void make_events(uint64_t seed, bool is_set) {
    hs_rng rng = {seed};
    int open[PROCESSES] = {NONE, NONE, NONE};
    for (int at = 0; at < EVENTS; at++) {
        int *invocation = &open[hs_rng_below(&rng, PROCESSES)];
        if (*invocation == NONE) {
            uint64_t seen = hs_rng_below(&rng, 12); /* often every element */
            events[at] = (event){HS_HISTORY_INVOKE,
                                 hs_rng_below(&rng, 2),
                                 (int)hs_rng_below(&rng, ELEMENTS) - (!is_set && seed % 2),
                                 (unsigned)HS_MIN(seen, 7),
                                 at,
                                 NONE};
            *invocation = at;
            continue;
        }
        events[*invocation].completion = at;
        events[at] = events[*invocation];
        events[at].type = hs_rng_below(&rng, 4) ? HS_HISTORY_OK : HS_HISTORY_FAIL + hs_rng_below(&rng, 2);
        *invocation = NONE;
    }
    add_events(is_set, UINT32_MAX);
}

/* The shrunk history, checked by itself, is invalid for the same reason. */
static void assert_explained(const hs_history_result *result, const char *model, bool is_set) {
    const char *reason = result->reason;
    uint32_t kept = 0;
    for (size_t i = 0; i < result->explanation->operation_count; i++)
        kept |= 1U << result->explanation->operations[i];
    add_events(is_set, kept);
    assert_string_equal(CHECK(model, .consistency = HS_CONSISTENCY_LINEARIZABLE)->reason, reason);
}

static void tally_element(int element, hs_set_full_report *tally) {
    bool tracked = false;
    int known = NONE, present = NONE, absent = NONE;
    for (int at = 0; at < EVENTS; at++) {
        const event *one = &events[at];
        bool names_it = one->adds ? one->amount == element : one->seen >> element & 1;
        if (one->adds && names_it && one->type == HS_HISTORY_INVOKE) {
            tracked = true;
            known = present = absent = NONE;
        }
        if (one->type != HS_HISTORY_OK)
            continue;
        if (names_it && known == NONE)
            known = at;
        int *latest = names_it ? &present : &absent;
        if (!one->adds)
            *latest = HS_MAX(*latest, one->invocation);
    }
    if (!tracked)
        return;
    bool stable = present > absent, lost = !stable && known != NONE && absent > known;
    uint64_t latency_ms = HS_MAX(0, ((stable ? absent : present) - known) * TICK_NS + 1) / 1000000;
    tally->attempt_count++;
    ++*(stable ? &tally->stable_count : lost ? &tally->lost_count : &tally->never_read_count);
    tally->stale_count += stable && latency_ms > 0;
    uint64_t *worst = stable ? &tally->stable_latency_ms[4] : &tally->lost_latency_ms[4];
    if (stable || lost)
        *worst = HS_MAX(*worst, latency_ms);
}

static void set_full_follows_its_rules(void **state) {
    size_t verdicts[4] = {0}, stale = 0;
    for (uint64_t seed = 0; seed < HISTORIES; seed++) {
        make_events(seed, true);
        hs_set_full_report wanted = {0};
        for (int element = 0; element < ELEMENTS; element++)
            tally_element(element, &wanted);
        const hs_history_result *result = CHECK("set-full", .consistency = seed % 2);
        assert_memory_equal(result->set_full, &wanted, offsetof(hs_set_full_report, lost));
        assert_int_equal(result->set_full->stable_latency_ms[4], wanted.stable_latency_ms[4]);
        assert_int_equal(result->set_full->lost_latency_ms[4], wanted.lost_latency_ms[4]);
        bool invalid = wanted.lost_count || (seed % 2 && wanted.stale_count);
        assert_int_equal(result->verdict, invalid               ? HS_HISTORY_INVALID
                                          : wanted.stable_count ? HS_HISTORY_VALID
                                                                : HS_HISTORY_UNKNOWN);
        verdicts[result->verdict]++;
        stale += wanted.stale_count;
        if (invalid)
            assert_explained(result, "set-full", true);
    }
    assert_true(verdicts[HS_HISTORY_VALID] && verdicts[HS_HISTORY_INVALID] && verdicts[HS_HISTORY_UNKNOWN] &&
                stale);
}

static bool is_within_bounds(const event *read) {
    int low = 0, high = 0;
    for (const event *add = events; add < events + read->completion; add++) {
        hs_history_type outcome = add->completion == NONE ? HS_HISTORY_INFO : events[add->completion].type;
        if (!add->adds || add->type != HS_HISTORY_INVOKE || outcome == HS_HISTORY_FAIL)
            continue;
        bool is_sure = outcome == HS_HISTORY_OK && add->completion < read->invocation;
        low += is_sure ? add->amount : HS_MIN(add->amount, 0);
        high += is_sure ? add->amount : HS_MAX(add->amount, 0);
    }
    return low <= read->amount && read->amount <= high;
}

static void counter_follows_its_rules(void **state) {
    size_t verdicts[4] = {0};
    for (uint64_t seed = 0; seed < HISTORIES; seed++) {
        make_events(seed, false);
        hs_history_verdict wanted = HS_HISTORY_UNKNOWN;
        for (const event *one = events; one < events + EVENTS && wanted != HS_HISTORY_INVALID; one++)
            if (!one->adds && one->type == HS_HISTORY_OK)
                wanted = is_within_bounds(one) ? HS_HISTORY_VALID : HS_HISTORY_INVALID;
        const hs_history_result *result = CHECK("counter");
        assert_int_equal(result->verdict, wanted);
        verdicts[wanted]++;
        if (wanted == HS_HISTORY_INVALID)
            assert_explained(result, "counter", false);
    }
    assert_true(verdicts[HS_HISTORY_VALID] && verdicts[HS_HISTORY_INVALID] && verdicts[HS_HISTORY_UNKNOWN]);
}

static void a_duplicate_is_invalid_even_if_never_added(void **state) {
    run(0, "read", HS_NIL, VECTOR(number(4), number(5), number(4), number(4)));
    assert_says(CHECK("set-full"), HS_HISTORY_INVALID, "holds 4 3 times; 1 element is duplicated");
}

static void without_times_any_late_miss_is_stale(void **state) {
    run(0, "add", number(1), HS_NIL);
    run(0, "read", HS_NIL, HS_NIL);
    run(0, "read", HS_NIL, VECTOR(number(1)));
    assert_says(CHECK("set-full"), HS_HISTORY_VALID, "");
    assert_says(CHECK("set-full", .consistency = HS_CONSISTENCY_LINEARIZABLE), HS_HISTORY_INVALID,
                "is stale");
}

static void each_key_is_a_set_or_a_counter_of_its_own(void **state) {
    run_on(number(1), 0, "add", number(7), HS_NIL);
    run_on(number(2), 0, "add", number(8), HS_NIL);
    run_on(number(1), 0, "read", HS_NIL, VECTOR(number(7)));
    assert_says(CHECK("set-full"), HS_HISTORY_UNKNOWN, "no element on key 2 is stable");

    hs_history_clear(history);
    run_on(number(1), 0, "add", number(INT64_MAX), HS_NIL);
    run_on(number(1), 0, "add", number(INT64_MAX), HS_NIL);
    run_on(number(2), 0, "read", HS_NIL, number(10));
    assert_says(CHECK("counter", .initial = number(10)), HS_HISTORY_VALID, "");
    run_on(number(1), 0, "read", HS_NIL, number(8));
    assert_says(CHECK("counter", .initial = number(10)), HS_HISTORY_INVALID, "on key 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HISTORY_TEST(set_full_follows_its_rules),
        HISTORY_TEST(counter_follows_its_rules),
        HISTORY_TEST(a_duplicate_is_invalid_even_if_never_added),
        HISTORY_TEST(without_times_any_late_miss_is_stale),
        HISTORY_TEST(each_key_is_a_set_or_a_counter_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
