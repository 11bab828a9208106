/* SPDX-License-Identifier: Apache-2.0 */
/* The two things that the coordinator keeps in bounded memory: distinct schedules, and output. */
#include "backends/search/tally.h"

#include "backends/search/capture.h"
#include "protocol/base/containers.h"
#include "protocol/base/rng.h"
#include "tests/unit/unit.h"

static void distinct_hashes_are_counted_exactly_up_to_the_bound(void **state) {
    HS_CLEANUP(hs_census_done) hs_census distinct = {0};
    for (uint64_t i = 0; i < 2 * HS_CENSUS_KEYS_MAX; i++)
        hs_census_add(&distinct, hs_table_key(i / 2));
    assert_int_equal(hs_census_count(&distinct), HS_CENSUS_KEYS_MAX);
}

static void beyond_it_the_estimate_is_close_and_ignores_order(void **state) {
    enum {
        COUNT = 1200000
    };
    HS_CLEANUP(hs_census_done) hs_census rising = {0};
    HS_CLEANUP(hs_census_done) hs_census falling = {0};
    for (uint64_t i = 1; i <= COUNT; i++) {
        hs_census_add(&rising, hs_table_key(i));
        hs_census_add(&falling, hs_table_key(COUNT + 1 - i));
    }
    assert_in_range(hs_census_count(&rising), COUNT * 97 / 100, COUNT * 103 / 100); /* 4 sigma */
    assert_int_equal(hs_census_count(&rising), hs_census_count(&falling));
    assert_true(rising.keys.count <= HS_CENSUS_KEYS_MAX);
}

static void a_capture_keeps_both_ends_however_the_bytes_arrive(void **state) {
    enum {
        KEPT = HS_CAPTURE_HEAD_BYTES + HS_CAPTURE_TAIL_BYTES
    };
    for (uint64_t seed = 0; seed < 100; seed++) {
        hs_rng rng = {seed};
        size_t size = seed == 0 ? KEPT : hs_rng_below(&rng, 3 * KEPT);
        HS_AUTO_FREE char *all = hs_alloc(size + 1, 1);
        for (size_t i = 0; i < size; i++)
            all[i] = (char)('a' + hs_rng_below(&rng, 26));
        hs_capture capture = {0};
        while (capture.size < size)
            hs_capture_add(&capture, all + capture.size, 1 + hs_rng_below(&rng, size - capture.size));

        HS_AUTO_FREE char *expected = size <= KEPT
                                          ? hs_strdup(all)
                                          : hs_format("%.*s\n[%zu bytes left out]\n%s", HS_CAPTURE_HEAD_BYTES,
                                                      all, size - KEPT, all + size - HS_CAPTURE_TAIL_BYTES);
        HS_AUTO_FREE char *text = hs_capture_text(&capture);
        assert_string_equal(text, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distinct_hashes_are_counted_exactly_up_to_the_bound),
        cmocka_unit_test(beyond_it_the_estimate_is_close_and_ignores_order),
        cmocka_unit_test(a_capture_keeps_both_ends_however_the_bytes_arrive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
