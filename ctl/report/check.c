/* SPDX-License-Identifier: Apache-2.0 */
/* Words a check's counts and verdicts. */
#include "ctl/report/check.h"

#include <inttypes.h>

#include "ctl/report/scenario.h"
#include "ctl/report/words.h"
#include "protocol/base/text.h"

static void print_params(hs_printer *out, json_object *params) {
    if (!params || json_object_object_length(params) == 0)
        return;
    hs_print(out, HS_PLAIN, "  parameters:");
    json_object_object_foreach(params, name, value)
        hs_print(out, HS_PLAIN, " %s=%s", name, hs_value_text(value) ?: "?");
    hs_print_end(out);
}

static void print_collision_chance(hs_printer *out, json_object *chance) {
    if (chance && json_object_get_double(chance) > 0)
        hs_print_line(out, HS_DIM, "  chance that a fingerprint collision hid a state: %.1e",
                      json_object_get_double(chance));
}

void hs_report_check_extent(hs_printer *out, json_object *outcome) {
    print_params(out, hs_get_object(outcome, "params"));
    if (hs_outcome_is_scenario(outcome)) {
        hs_print(out, HS_PLAIN, "  %s: ", hs_get_bool(outcome, "complete") ? "complete" : "stopped after");
        hs_report_executions(out, outcome);
        hs_print_line(out, HS_PLAIN, ", up to %s (%" PRIu64 " ms)",
                      hs_counted(hs_get_u64(outcome, "depth", 0), "tick").text,
                      hs_get_u64(outcome, "elapsed_ms", 0));
        return;
    }
    hs_print_line(out, HS_PLAIN, "  %s: %s%s, %" PRIu64 " generated, depth %" PRIu64 " (%s, %" PRIu64 " ms)",
                  hs_get_bool(outcome, "complete") ? "complete" : "stopped after",
                  hs_counted(hs_get_u64(outcome, "unique_states", 0), "unique state").text,
                  hs_get_bool(outcome, "symmetry") ? " up to symmetry" : "",
                  hs_get_u64(outcome, "states_generated", 0), hs_get_u64(outcome, "depth", 0),
                  hs_get_text(outcome, "strategy", "?"), hs_get_u64(outcome, "elapsed_ms", 0));
    if (hs_get_bool(outcome, "complete"))
        print_collision_chance(out, hs_get(outcome, "collision_chance"));
}

void hs_report_check_evidence(hs_printer *out, json_object *row) {
    const char *status = hs_get_text(row, "status", ""), *kind = hs_get_text(row, "kind", "");
    bool is_sometimes = hs_text_is(kind, "sometimes");
    if (hs_text_is(status, "violation"))
        hs_print(out, HS_PLAIN, "has a counterexample");
    else if (hs_text_is(status, "unmet"))
        hs_print(out, HS_PLAIN, "holds in no state");
    else if (!hs_text_is(status, "pass"))
        hs_print(out, HS_PLAIN, "no %s so far", is_sometimes ? "example" : "counterexample");
    else if (hs_get(row, "example"))
        hs_print(out, HS_PLAIN, "holds after %s",
                 hs_counted(hs_value_length(hs_get(row, "example")), "step").text);
    else
        hs_print(out, HS_PLAIN, "holds %s",
                 is_sometimes                     ? "in some state"
                 : hs_text_is(kind, "eventually") ? "on every path"
                                                  : "in every state");
}
