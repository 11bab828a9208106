/* SPDX-License-Identifier: Apache-2.0 */
/* Reads --seed, --seeds and --sweep. */
#include "ctl/target/seeds.h"

#include "protocol/base/alloc.h"
#include "protocol/base/entropy.h"
#include "protocol/base/text.h"
#include "protocol/job/job.h"

static int parse_range(const char *text, uint64_t *ret_first, uint64_t *ret_count, hs_error *err) {
    const char *dots = strstr(text, "..");
    HS_AUTO_FREE char *first = hs_strndup(text, dots ? (size_t)(dots - text) : 0);
    uint64_t end = 0;
    if (!dots || hs_text_to_u64(first, 10, ret_first) < 0 || hs_text_to_u64(dots + 2, 10, &end) < 0)
        return hs_error_say(err, -EINVAL, "--seeds takes two whole numbers, as in 0..1000, not '%s'", text);
    if (end <= *ret_first)
        return hs_error_say(err, -EINVAL, "--seeds %s is empty: A..B runs from A up to B, and leaves B out",
                            text);
    *ret_count = end - *ret_first;
    return 0;
}

static int check_options(const hs_args *args, hs_error *err) {
    static const hs_option_id of_sweeps[] = {HS_OPTION_SEED_RANGE, HS_OPTION_TRIAL_STEPS};
    for (size_t i = 0; i < HS_COUNT(of_sweeps); i++)
        if (hs_args_has(args, of_sweeps[i]) && !hs_args_has(args, HS_OPTION_SWEEP))
            return hs_error_say(err, -EINVAL, "--%s goes with --sweep", hs_options[of_sweeps[i]].name);
    if (hs_args_has(args, HS_OPTION_SEED_RANGE) &&
        (hs_args_has(args, HS_OPTION_SEED) || hs_args_has(args, HS_OPTION_TRIALS)))
        return hs_error_say(err, -EINVAL, "--seeds takes the place of --seed and --trials");
    return 0;
}

/* The length of a service's sweep is left to it, unless the caller gave one. */
static int make_sweep(const hs_args *args, uint64_t seed, uint64_t trials, json_object *request,
                      hs_error *err) {
    hs_set_text(request, "mode", "sweep");
    if (hs_args_has(args, HS_OPTION_TRIAL_STEPS))
        hs_set_u64(request, "trial_steps", hs_args_number(args, HS_OPTION_TRIAL_STEPS));
    json_object *definition = hs_get(request, "definition");
    if (trials == 0 && !definition)
        return 0;
    trials = trials ?: hs_get_u64(hs_get(definition, "budget"), "max_trials", 0) ?: HS_SWEEP_TRIALS_DEFAULT;
    hs_set_u64(hs_get(request, "budget") ?: hs_set(request, "budget", hs_new_object()), "max_trials", trials);
    return hs_sweep_check(seed, trials, err);
}

int hs_seeds_apply(const hs_args *args, json_object *requests, hs_error *err) {
    uint64_t seed =
        hs_args_has(args, HS_OPTION_SEED) ? hs_args_number(args, HS_OPTION_SEED) : hs_entropy_seed();
    uint64_t trials = hs_args_number(args, HS_OPTION_TRIALS);
    const char *range = hs_args_text(args, HS_OPTION_SEED_RANGE);
    if (check_options(args, err) < 0 || (range && parse_range(range, &seed, &trials, err) < 0))
        return err->code;
    HS_VALUE_FOREACH(request, requests) {
        hs_set_u64(request, "seed", seed);
        if (hs_args_has(args, HS_OPTION_SWEEP) && make_sweep(args, seed, trials, request, err) < 0)
            return err->code;
    }
    return 0;
}
