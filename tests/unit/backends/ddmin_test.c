/* SPDX-License-Identifier: Apache-2.0 */
/* Delta debugging against brute force, on random predicates that are not monotonic. */
#include "backends/search/ddmin.h"

#include "protocol/base/containers.h"
#include "protocol/base/rng.h"
#include "tests/unit/unit.h"

enum {
    LENGTH_MAX = 12
};

/* A choice's id is a bit, so a subset of a path is a mask. */
typedef struct oracle {
    bool fails[1 << LENGTH_MAX];
    unsigned attempts;
    unsigned attempts_max;
    unsigned first_mask;
} oracle;

static unsigned mask_of(const hs_choice *path) {
    unsigned mask = 0;
    HS_FOREACH(choice, path) {
        assert_true(choice->id > mask); /* the order is kept */
        mask |= choice->id;
    }
    return mask;
}

static hs_attempt ask(void *context, const hs_choice *candidate, const hs_choice **ret_taken) {
    oracle *self = context;
    if (self->attempts++ == 0)
        self->first_mask = mask_of(candidate);
    if (self->attempts_max && self->attempts > self->attempts_max)
        return HS_ATTEMPT_GIVE_UP;
    *ret_taken = candidate;
    return self->fails[mask_of(candidate)] ? HS_ATTEMPT_FAILS : HS_ATTEMPT_DIFFERS;
}

static hs_choice *new_path(size_t length, hs_rng *rng) {
    hs_choice *path = NULL;
    for (size_t i = 0; i < length; i++)
        arrput(path, ((hs_choice){.id = 1U << i, .class = hs_rng_below(rng, HS_CHOICE_SCHEDULE + 1)}));
    return path;
}

static void result_fails_and_no_single_removal_does(void **state) {
    for (uint64_t seed = 0; seed < 2000; seed++) {
        hs_rng rng = {seed};
        size_t length = hs_rng_below(&rng, LENGTH_MAX + 1);
        uint64_t rarity = 2 + hs_rng_below(&rng, 8);
        oracle self = {0};
        for (unsigned mask = 0; mask < 1U << length; mask++)
            self.fails[mask] = hs_rng_below(&rng, rarity) == 0;
        self.fails[(1U << length) - 1] = true;

        HS_AUTO_ARRAY hs_choice *path = new_path(length, &rng);
        assert_true(hs_ddmin(&path, ask, &self));
        assert_true(self.fails[mask_of(path)]);
        HS_FOREACH(choice, path)
            if (self.fails[mask_of(path) & ~choice->id])
                fail_msg("seed %zu is not 1-minimal", (size_t)seed);
    }
}

static void needed_choices_are_found_exactly_and_faults_go_first(void **state) {
    for (uint64_t seed = 0; seed < 200; seed++) {
        hs_rng rng = {seed};
        unsigned needed = hs_rng_below(&rng, 1 << LENGTH_MAX);
        oracle self = {0};
        for (unsigned mask = 0; mask < 1 << LENGTH_MAX; mask++)
            self.fails[mask] = (mask & needed) == needed;
        HS_AUTO_ARRAY hs_choice *path = new_path(LENGTH_MAX, &rng);
        path[5].class = HS_CHOICE_FAULT;
        unsigned others = 0;
        HS_FOREACH(choice, path)
            others |= choice->class == HS_CHOICE_FAULT ? 0 : choice->id;

        assert_true(hs_ddmin(&path, ask, &self));
        assert_int_equal(mask_of(path), needed);
        assert_int_equal(self.first_mask, others);
    }
}

static void giving_up_leaves_a_path_that_fails(void **state) {
    oracle self = {.attempts_max = 5};
    for (unsigned mask = 0; mask < 1 << LENGTH_MAX; mask++)
        self.fails[mask] = (mask & 0x801) == 0x801;
    HS_AUTO_ARRAY hs_choice *path = new_path(LENGTH_MAX, &(hs_rng){1});
    assert_false(hs_ddmin(&path, ask, &self));
    assert_int_equal(self.attempts, 6);
    assert_true(self.fails[mask_of(path)]);
}

static hs_attempt claim_the_original(void *original, const hs_choice *candidate,
                                     const hs_choice **ret_taken) {
    *ret_taken = original;
    return HS_ATTEMPT_FAILS;
}

static void it_ends_when_every_run_takes_the_removed_choices_again(void **state) {
    HS_AUTO_ARRAY hs_choice *original = new_path(LENGTH_MAX, &(hs_rng){1});
    HS_AUTO_ARRAY hs_choice *path = new_path(LENGTH_MAX, &(hs_rng){1});
    assert_true(hs_ddmin(&path, claim_the_original, original));
    assert_int_equal(arrlenu(path), LENGTH_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(result_fails_and_no_single_removal_does),
        cmocka_unit_test(needed_choices_are_found_exactly_and_faults_go_first),
        cmocka_unit_test(giving_up_leaves_a_path_that_fails),
        cmocka_unit_test(it_ends_when_every_run_takes_the_removed_choices_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
