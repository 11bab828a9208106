/* SPDX-License-Identifier: Apache-2.0 */
/* The parts of the sim backend that need no model: plans, the cache, and reading an untrusted trail. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "backends/sim/cache.h"
#include "backends/sim/plan.h"
#include "backends/sim/trace.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/rng.h"
#include "tests/unit/unit.h"

static void a_plan_spends_exactly_its_budget(void **state) {
    hs_rng rng = {1};
    for (int i = 0; i < 20000; i++) {
        uint64_t steps = hs_rng_next(&rng) >> hs_rng_below(&rng, 64);
        uint64_t trials = 1 + hs_rng_below(&rng, 300);
        uint64_t count = 0, sum = 0;
        for (; count < trials && hs_plan_steps(steps, trials, count) > 0; count++)
            sum += hs_plan_steps(steps, trials, count);
        assert_int_equal(sum, steps);
        assert_true(count >= HS_MIN(HS_MIN(steps, trials), 20));
    }
}

static void the_cache_is_bounded_and_ignores_a_torn_entry(void **state) {
    char path[] = "/tmp/hs-cache-XXXXXX";
    HS_AUTO_CLOSE int folder = open(mkdtemp(path), O_DIRECTORY | O_CLOEXEC);
    hs_digest keys[2 * HS_CACHE_ENTRIES_MAX];
    for (size_t i = 0; i < HS_COUNT(keys); i++) {
        keys[i] = hs_digest_bytes(&i, sizeof i);
        hs_cache_put(folder, &keys[i], "object", 6);
    }

    const hs_digest *last = &keys[HS_COUNT(keys) - 1];
    HS_AUTO_FREE char *bytes = NULL;
    size_t size;
    assert_true(hs_cache_get(folder, last, &bytes, &size));
    assert_int_equal(size, 6);
    assert_memory_equal(bytes, "object", size);
    HS_AUTO_CLOSE int fd = openat(folder, last->hex, O_WRONLY | O_CLOEXEC);
    assert_int_equal(ftruncate(fd, sizeof(hs_digest) + 1), 0);
    assert_false(hs_cache_get(folder, last, &bytes, &size));

    size_t kept = 0;
    for (size_t i = 0; i < HS_COUNT(keys); i++)
        kept += unlinkat(folder, keys[i].hex, 0) == 0;
    assert_int_equal(kept, HS_CACHE_ENTRIES_MAX);
    assert_int_equal(rmdir(path), 0);
}

static void any_words_read_as_a_bounded_trace(void **state) {
    hs_rng rng = {2};
    for (int i = 0; i < 2000; i++) {
        size_t length = 1 + hs_rng_below(&rng, 40);
        HS_AUTO_FREE uint64_t *words = hs_alloc(length, sizeof *words);
        for (size_t at = 0; at < length; at++)
            words[at] = hs_rng_below(&rng, 4) ? hs_rng_below(&rng, 4 * at + 8) : hs_rng_next(&rng);
        hs_trial_result result = {0};
        (void)hs_trace_read(words, length, true, &result);
        assert_true(arrlenu(result.choices) <= length / HS_TRACE_STEP_WORDS);
        assert_int_equal(hs_value_length(hs_get(result.detail, "steps")), arrlenu(result.choices));
        hs_trial_result_done(&result);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_spends_exactly_its_budget),
        cmocka_unit_test(the_cache_is_bounded_and_ignores_a_torn_entry),
        cmocka_unit_test(any_words_read_as_a_bounded_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
