/* SPDX-License-Identifier: Apache-2.0 */
/* Shorthand for writing small histories by hand, in a history that each test gets afresh. */
#pragma once

#include <hairspring/history.h>
#include <string.h>

#include "tests/unit/unit.h"

static hs_history *history;

static inline int new_history(void **state) {
    history = hs_history_new();
    return 0;
}

static inline int free_history(void **state) {
    hs_history_free(history);
    return 0;
}

#define HISTORY_TEST(name) cmocka_unit_test_setup_teardown(name, new_history, free_history)

#define ITEMS(...) (hs_datum[]){__VA_ARGS__}, sizeof((hs_datum[]){__VA_ARGS__}) / sizeof(hs_datum)
#define VECTOR(...) hs_datum_vector(history, ITEMS(__VA_ARGS__))
#define CHECK(...)                                                                                           \
    hs_history_check(history, &(hs_history_options){HS_HISTORY_VERSION, __VA_ARGS__, .explain = true})

static inline hs_datum number(int64_t value) {
    return hs_datum_integer(history, value);
}

static inline hs_datum string(const char *text) {
    return hs_datum_string(history, text, strlen(text));
}

/* An operation that overlaps with none that begins later. */
static inline void run_on(hs_datum key, int64_t process, const char *function, hs_datum argument,
                          hs_datum result) {
    assert_true(hs_history_invoke(history, process, function, key, argument));
    assert_true(hs_history_ok(history, process, result));
}

static inline void run(int64_t process, const char *function, hs_datum argument, hs_datum result) {
    run_on(HS_NIL, process, function, argument, result);
}

static inline void assert_says(const hs_history_result *result, hs_history_verdict verdict,
                               const char *text) {
    if (result->verdict != verdict || !strstr(result->message, text))
        fail_msg("wanted verdict %d and \"%s\", and got %d and \"%s\"", verdict, text, result->verdict,
                 result->message);
}

static inline void assert_numbers(const uint32_t *got, size_t count, const uint32_t *wanted,
                                  size_t wanted_count) {
    assert_int_equal(count, wanted_count);
    assert_memory_equal(got, wanted, count * sizeof *got);
}

#define ASSERT_KEEPS(result, ...)                                                                            \
    assert_numbers((result)->explanation->operations, (result)->explanation->operation_count,                \
                   ITEMS(__VA_ARGS__))
#define ASSERT_COULD_RETURN(result, ...)                                                                     \
    assert_numbers((result)->explanation->could_return, (result)->explanation->could_return_count,           \
                   ITEMS(__VA_ARGS__))
