/* SPDX-License-Identifier: Apache-2.0 */
/* The public header: data, refusals, and what explanations say. */
#include <math.h>

#include "tests/unit/history/script.h"

static void assert_written(hs_datum datum, size_t size, const char *wanted) {
    char text[200];
    assert_string_equal(hs_datum_format(history, datum, text, size), wanted);
}

static void equal_data_have_equal_handles(void **state) {
    const int64_t edges[] = {0, -1, (1 << 30) - 1, 1 << 30, -(1 << 30), -(1 << 30) - 1, INT64_MIN, INT64_MAX};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) {
        assert_int_equal(hs_datum_as_integer(history, number(edges[i])), edges[i]);
        assert_int_equal(hs_datum_kind_of(history, number(edges[i])), HS_DATUM_INTEGER);
    }
    assert_int_equal(hs_datum_float(history, -0.0), hs_datum_float(history, 0));
    assert_int_equal(hs_datum_float(history, -NAN), hs_datum_float(history, NAN));
    assert_int_not_equal(hs_datum_float(history, 1), number(1));
    assert_int_not_equal(string("a"), hs_datum_keyword(history, "a", 1));
    assert_int_not_equal(hs_datum_string(history, "a\0b", 3), string("a"));

    hs_datum a = string("a"), one = number(1), two = number(2);
    assert_int_equal(hs_datum_set(history, ITEMS(two, a, one, a)), hs_datum_set(history, ITEMS(a, one, two)));
    assert_int_not_equal(hs_datum_set(history, ITEMS(one, two)), VECTOR(one, two));
    assert_int_equal(hs_datum_map(history, ITEMS(one, one, a, two, one, a)),
                     hs_datum_map(history, ITEMS(a, two, one, a)));
}

static void data_are_written_as_harmless_edn(void **state) {
    hs_datum set = hs_datum_set(history, ITEMS(number(3), number(-2)));
    hs_datum map = hs_datum_map(history, ITEMS(hs_datum_keyword(history, "k", 1), set, HS_NIL, HS_TRUE));
    assert_written(VECTOR(map, hs_datum_float(history, 2), hs_datum_float(history, 0.1)), 200,
                   "[{nil true, :k #{-2 3}} 2.0 0.1]");
    assert_written(string("\"\n\033\xc2\x9b\\"), 200, "\"\\\"\\n\\u001b\\u009b\\\\\"");
    assert_written(string("ééééé"), 8, "\"é...");
    assert_written(number(12345), 6, "12345");
    assert_written(number(12345), 3, "..");
}

static void a_senseless_event_spoils_every_check(void **state) {
    run(0, "write", number(1), HS_NIL);
    assert_false(hs_history_ok(history, 7, HS_NIL));
    assert_says(CHECK("register"), HS_HISTORY_ERROR,
                "event 2: process 7 completes an operation that it did not invoke");
    hs_history_clear(history);
    assert_true(hs_history_invoke(history, 0, "read", HS_NIL, HS_NIL));
    assert_false(hs_history_invoke(history, 0, "read", HS_NIL, HS_NIL));
    assert_says(CHECK("register"), HS_HISTORY_ERROR, "while the one of event 0 is open");
    hs_history_clear(history);
    assert_false(hs_history_invoke(history, 0, "write", HS_NIL, 123456));
    assert_says(CHECK("register"), HS_HISTORY_ERROR, "not a datum of this history");
    hs_history_clear(history);
    assert_says(CHECK("register"), HS_HISTORY_VALID, "linearizable");
}

static void senseless_options_and_operations_are_errors(void **state) {
    assert_says(hs_history_check(history, &(hs_history_options){.model = "set"}), HS_HISTORY_ERROR,
                "version");
    assert_says(CHECK(NULL), HS_HISTORY_ERROR, "one of model and own_model");
    assert_says(CHECK("stack"), HS_HISTORY_ERROR, "no model \"stack\"; there are register, ");
    assert_says(CHECK("queue", .initial = number(1)), HS_HISTORY_ERROR, "takes no initial value");
    assert_says(CHECK(.own_model = &(hs_history_model){HS_HISTORY_VERSION, 1}), HS_HISTORY_ERROR,
                "step is NULL");
    assert_says(CHECK(.own_model = &(hs_history_model){HS_HISTORY_VERSION + 1}), HS_HISTORY_ERROR,
                "version is 2");
    run(3, "cas", number(1), HS_NIL);
    assert_says(CHECK("cas-register"), HS_HISTORY_ERROR,
                "cas 1 by process 3 does not fit cas-register: the value must be [old new]");
    for (const char *const *name = hs_history_model_names(); *name; name++)
        assert_says(CHECK(*name), HS_HISTORY_ERROR, "does not fit");
}

static void valid_key_by_key_is_not_sequentially_consistent(void **state) {
    for (int keys = 1; keys <= 3; keys++) {
        hs_history_clear(history);
        for (int step = 0; step < 4; step++) {
            int process = step % 2, key = 1 << (step < 2 ? process : 1 - process);
            if (keys & key)
                run_on(number(key), process, step < 2 ? "write" : "read", step < 2 ? number(1) : HS_NIL,
                       HS_NIL);
        }
        assert_int_equal(CHECK("register")->verdict, HS_HISTORY_INVALID);
        const hs_history_result *result = CHECK("register", .consistency = HS_CONSISTENCY_SEQUENTIAL);
        assert_int_equal(result->verdict, keys == 3 ? HS_HISTORY_INVALID : HS_HISTORY_VALID);
        if (keys == 3)
            ASSERT_KEEPS(result, 0, 1, 2, 3);
    }
}

static void a_stale_read_keeps_the_write_that_it_saw(void **state) {
    for (int value = 0; value < 50; value++) {
        run(0, "write", number(value), HS_NIL);
        run(1, "read", HS_NIL, number(value));
    }
    hs_history_invoke(history, 2, "write", HS_NIL, number(77));
    run(1, "read", HS_NIL, number(48));
    run(1, "read", HS_NIL, number(-1));
    const hs_history_result *result = CHECK("register");
    assert_says(result, HS_HISTORY_INVALID,
                "read by process 1 cannot be placed: it returned 48, and could have returned 49 or 77");
    ASSERT_KEEPS(result, 96, 98, 101);
    assert_int_equal(result->explanation->culprit, 101);
    assert_numbers(result->explanation->order, result->explanation->order_count, ITEMS(96, 98));
    ASSERT_COULD_RETURN(result, number(49), number(77));
}

static void registers_start_at_the_initial_value(void **state) {
    run(0, "cas", VECTOR(number(0), number(1)), HS_NIL);
    assert_says(CHECK("cas-register"), HS_HISTORY_INVALID, "it could have found nil");
    assert_says(CHECK("cas-register", .initial = number(0)), HS_HISTORY_VALID, "");

    hs_history_clear(history);
    hs_datum read = string("r"), x = string("x");
    run(0, "txn", HS_NIL, VECTOR(VECTOR(read, x, number(0)), VECTOR(read, x, HS_NIL)));
    assert_says(CHECK("multi-register"), HS_HISTORY_VALID, "");
    assert_says(CHECK("multi-register", .initial = number(0)), HS_HISTORY_INVALID, "");
    run(0, "txn", VECTOR(VECTOR(string("w"), x, number(0))), HS_NIL);
    run(0, "txn", HS_NIL, VECTOR(VECTOR(read, x, HS_NIL)));
    assert_says(CHECK("multi-register"), HS_HISTORY_INVALID, "could have returned [[\"r\" \"x\" 0]]");
}

static void kv_holds_any_datum_and_starts_empty(void **state) {
    run(0, "get", HS_NIL, HS_NIL);
    run(0, "get", HS_NIL, string(""));
    run(0, "put", number(5), HS_NIL);
    run(0, "get", HS_NIL, number(5));
    assert_says(CHECK("kv"), HS_HISTORY_VALID, "");
    run(0, "get", HS_NIL, string("5"));
    assert_says(CHECK("kv"), HS_HISTORY_INVALID, "could have returned 5");
}

static void a_lock_held_twice_shows_both_holders(void **state) {
    for (int process = 0; process < 40; process++) {
        run(process, "acquire", HS_NIL, HS_NIL);
        if (process != 38)
            run(process, "release", HS_NIL, HS_NIL);
    }
    const hs_history_result *result = CHECK("mutex");
    assert_says(result, HS_HISTORY_INVALID, "acquire by process 39 cannot be placed: the mutex is held");
    assert_in_range(result->explanation->operation_count, 2, 4);
    assert_int_equal(result->explanation->operations[result->explanation->operation_count - 2], 76);
}

static void a_set_says_which_element_is_wrong(void **state) {
    run(0, "add", number(1), HS_NIL);
    run(0, "add", number(2), HS_NIL);
    run(0, "read", HS_NIL, VECTOR(number(2), number(1)));
    assert_says(CHECK("set"), HS_HISTORY_VALID, "");
    run(0, "read", HS_NIL, VECTOR(number(2)));
    assert_says(CHECK("set"), HS_HISTORY_INVALID, "could have returned #{1 2}, with 1");
}

static bool take_ticket(void *state, const hs_history *of, const hs_history_op *operation) {
    int64_t *last = state;
    return ++*last == hs_datum_as_integer(of, operation->result) || operation->outcome != HS_HISTORY_OK;
}

static void start_tickets(void *state) {
    *(int64_t *)state = 100;
}

static hs_datum next_ticket(const void *state, hs_history *of, const hs_history_op *operation) {
    return hs_datum_integer(of, *(const int64_t *)state + 1);
}

static const char *refuse_others(const hs_history *of, const hs_history_op *operation) {
    return hs_datum_is(of, operation->function, "next") ? NULL : "it only gives tickets";
}

static void a_model_of_ones_own_explains_too(void **state) {
    const hs_history_model tickets = {HS_HISTORY_VERSION, sizeof(int64_t), start_tickets,
                                      take_ticket,        refuse_others,   .result = next_ticket};
    run(0, "next", HS_NIL, number(101));
    run_on(string("another"), 0, "next", HS_NIL, number(101));
    assert_says(CHECK(.own_model = &tickets), HS_HISTORY_VALID, "");
    run(1, "next", HS_NIL, number(101));
    const hs_history_result *result = CHECK(.own_model = &tickets);
    ASSERT_KEEPS(result, 0, 2);
    ASSERT_COULD_RETURN(result, number(102));
    run(1, "previous", HS_NIL, HS_NIL);
    assert_says(CHECK(.own_model = &tickets), HS_HISTORY_ERROR, "it only gives tickets");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HISTORY_TEST(equal_data_have_equal_handles),
        HISTORY_TEST(data_are_written_as_harmless_edn),
        HISTORY_TEST(a_senseless_event_spoils_every_check),
        HISTORY_TEST(senseless_options_and_operations_are_errors),
        HISTORY_TEST(valid_key_by_key_is_not_sequentially_consistent),
        HISTORY_TEST(a_stale_read_keeps_the_write_that_it_saw),
        HISTORY_TEST(registers_start_at_the_initial_value),
        HISTORY_TEST(kv_holds_any_datum_and_starts_empty),
        HISTORY_TEST(a_lock_held_twice_shows_both_holders),
        HISTORY_TEST(a_set_says_which_element_is_wrong),
        HISTORY_TEST(a_model_of_ones_own_explains_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
