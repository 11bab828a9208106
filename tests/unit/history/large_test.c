/* SPDX-License-Identifier: Apache-2.0 */
/* Histories that are too long or too hard to try every order of: budgets, threads and growth. */
#include "protocol/base/macro.h"
#include "tests/unit/history/oracle.h"
#include "tests/unit/history/script.h"

/* Clients of a real object cannot go wrong, so an "invalid" here is a shortcut that cut too much. */
static void long_correct_histories_are_valid(void **state) {
    for (uint64_t seed = 0; seed < 4 * STACK; seed++) {
        workload load = {seed / 4, 3000, 6, 1 + seed % 2, seed & 2 && seed / 4 != QUEUE ? 5 : 0, 10, 20};
        hs_history_clear(history);
        record_workload(history, &load, &(hs_rng){seed});
        assert_says(CHECK(subject_names[load.subject], .steps_max = 1000000), HS_HISTORY_VALID, "");
    }
}

static void more_than_64_operations_may_be_open(void **state) {
    for (int process = 0; process < 200; process++)
        hs_history_invoke(history, process, "cas", HS_NIL,
                          VECTOR(number(199 - process), number(200 - process)));
    for (int process = 0; process < 200; process++)
        assert_true(process % 2 ? hs_history_ok(history, process, HS_NIL)
                                : hs_history_info(history, process));
    run(0, "read", HS_NIL, number(200));
    assert_says(CHECK("cas-register", .initial = number(0)), HS_HISTORY_VALID, "");
    run(0, "read", HS_NIL, number(199));
    assert_says(CHECK("cas-register", .initial = number(0)), HS_HISTORY_INVALID, "could have returned 200");
}

static void queues_of_distinct_values_need_no_search(void **state) {
    for (unsigned stale = 0; stale < 2; stale++) {
        hs_history_clear(history);
        record_workload(history, &(workload){QUEUE, 30000, 100, 1, 0, 10, 1, stale}, &(hs_rng){1});
        const hs_history_result *result = CHECK("queue");
        assert_int_equal(result->verdict, stale ? HS_HISTORY_INVALID : HS_HISTORY_VALID);
        assert_int_equal(result->steps, 0);
        if (stale)
            assert_in_range(result->explanation->operation_count, 2, 50);
    }
}

/* Appends at once whose order nothing settles until a get that none of the orders explains. */
static void add_hard_key(hs_datum key) {
    char text[1024] = "";
    for (int process = 0; process < 40; process++) {
        memset(text, 'a', (size_t)process + 1);
        hs_history_invoke(history, process, "append", key, string(text));
    }
    for (int process = 0; process < 40; process++)
        hs_history_ok(history, process, HS_NIL);
    memset(text, 'a', sizeof text - 1);
    run_on(key, 0, "get", HS_NIL, string(text));
}

static bool cancel_later(void *context) {
    return ++*(int *)context > 3;
}

static void assert_unknown(const hs_history_result *result, const char *reason) {
    assert_int_equal(result->verdict, HS_HISTORY_UNKNOWN);
    assert_string_equal(result->reason, reason);
}

static void a_spent_budget_gives_unknown(void **state) {
    add_hard_key(number(1));
    add_hard_key(number(2));
    for (hs_consistency kind = HS_CONSISTENCY_LINEARIZABLE; kind <= HS_CONSISTENCY_SEQUENTIAL; kind++) {
        int asked = 0;
        assert_unknown(CHECK("kv", .consistency = kind, .steps_max = 1000), "steps");
        assert_unknown(CHECK("kv", .consistency = kind, .time_ms_max = 20), "time");
        assert_unknown(CHECK("kv", .consistency = kind, .memory_bytes_max = 100000), "memory");
        assert_unknown(CHECK("kv", .consistency = kind, .cancelled = cancel_later, .context = &asked),
                       "cancelled");
    }
}

/* Wherever memory or steps run out, the verdict is the true one or unknown. */
static void no_budget_changes_a_verdict(void **state) {
    size_t unknown = 0, known = 0;
    for (uint64_t seed = 0; seed < 40 * SUBJECT_COUNT; seed++) {
        hs_history_options options =
            options_for(seed % SUBJECT_COUNT, seed / SUBJECT_COUNT % 2 ? HS_CONSISTENCY_SEQUENTIAL : 0);
        hs_history_clear(history);
        record_workload(history, &(workload){seed % SUBJECT_COUNT, 30, 3, 2, seed % 3 * 2, 10, 50, 60},
                        &(hs_rng){seed});
        hs_history_verdict truth = hs_history_check(history, &options)->verdict;
        for (uint64_t limit = 1; limit < 100000; limit *= 5) {
            *(seed % 5 ? &options.memory_bytes_max : &options.steps_max) = limit;
            hs_history_verdict verdict = hs_history_check(history, &options)->verdict;
            assert_true(verdict == truth || verdict == HS_HISTORY_UNKNOWN);
            ++*(verdict == truth ? &known : &unknown);
        }
    }
    assert_true(known > 100 && unknown > 100);
}

static void a_hard_key_hides_no_invalid_one_on_any_number_of_threads(void **state) {
    add_hard_key(number(0));
    for (int key = 1; key < 10000; key++) {
        run_on(number(key), 0, "put", string("a"), HS_NIL);
        run_on(number(key), 0, "get", HS_NIL, string(key > 5000 && key % 7 == 0 ? "b" : "a"));
    }
    uint64_t steps = CHECK("kv", .threads = 1)->steps;
    for (unsigned threads = 0; threads < 8; threads++) {
        const hs_history_result *result = CHECK("kv", .threads = threads);
        assert_says(result, HS_HISTORY_INVALID, "get on key 5005");
        assert_int_equal(result->key, number(5005));
        assert_int_equal(result->steps, steps);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HISTORY_TEST(long_correct_histories_are_valid),
        HISTORY_TEST(more_than_64_operations_may_be_open),
        HISTORY_TEST(queues_of_distinct_values_need_no_search),
        HISTORY_TEST(a_spent_budget_gives_unknown),
        HISTORY_TEST(no_budget_changes_a_verdict),
        HISTORY_TEST(a_hard_key_hides_no_invalid_one_on_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
