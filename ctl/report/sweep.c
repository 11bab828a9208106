/* SPDX-License-Identifier: Apache-2.0 */
/* Scripts match the lines that start with "sweep:", "failing seeds:" and "hits:". */
#include "ctl/report/sweep.h"

#include <inttypes.h>

static void print_counts(hs_printer *out, json_object *sweep) {
    hs_print_line(out, HS_PLAIN,
                  "sweep: %" PRIu64 " trials: %" PRIu64 " pass, %" PRIu64 " violation, %" PRIu64
                  " inconclusive, %" PRIu64 " unusable, %" PRIu64 " infra",
                  hs_get_u64(sweep, "trials", 0), hs_get_u64(sweep, "passes", 0),
                  hs_get_u64(sweep, "violations", 0), hs_get_u64(sweep, "inconclusive", 0),
                  hs_get_u64(sweep, "unusable", 0), hs_get_u64(sweep, "infra", 0));
}

static void print_failing_seeds(hs_printer *out, json_object *sweep) {
    json_object *seeds = hs_get(sweep, "first_failing_seeds");
    if (hs_value_length(seeds) == 0)
        return;
    hs_print(out, HS_PLAIN, "failing seeds:");
    HS_VALUE_FOREACH(seed, seeds)
        hs_print(out, HS_PLAIN, "%s %s", seed_index > 0 ? "," : "", hs_value_text(seed) ?: "?");
    hs_print_line(out, HS_PLAIN, "%s",
                  hs_get_u64(sweep, "violations", 0) > hs_value_length(seeds) ? ", ..." : "");
    hs_print_line(out, HS_DIM, "  %" PRIu64 " of %" PRIu64 " failed again in a fresh process",
                  hs_get_u64(sweep, "reruns_repeated", 0), hs_get_u64(sweep, "reruns", 0));
}

static void print_rate(hs_printer *out, json_object *sweep) {
    hs_print_line(out, HS_BOLD, "hits: %s", hs_get_text(sweep, "rate_text", ""));
    hs_print(out, HS_DIM, "  this is the rate under Hairspring's scheduler");
    if (hs_get(sweep, "trial_steps"))
        hs_print(out, HS_DIM, ", in trials of %" PRIu64 " steps", hs_get_u64(sweep, "trial_steps", 0));
    hs_print_line(out, HS_DIM, ", not the rate in production");
    uint64_t sharing = hs_get_u64(sweep, "trials_per_data_seed", 1);
    if (sharing > 1 && hs_get_bool(sweep, "data_matters"))
        hs_print_line(
            out, HS_CAUTION,
            "  every %" PRIu64
            " trials share the random data that the program draws as it starts, so the bounds may be too tight",
            sharing);
}

void hs_report_sweep(hs_printer *out, json_object *outcome) {
    json_object *sweep = hs_get_object(outcome, "sweep");
    if (!sweep)
        return;
    print_counts(out, sweep);
    print_failing_seeds(out, sweep);
    if (hs_get(sweep, "rate_text"))
        print_rate(out, sweep);
    if (hs_get(sweep, "partial_reason"))
        hs_print_line(out, HS_CAUTION, "partial: %" PRIu64 " of %" PRIu64 " trials, so no rate: %s",
                      hs_get_u64(sweep, "trials", 0), hs_get_u64(sweep, "trials_planned", 0),
                      hs_get_text(sweep, "partial_reason", ""));
}
