/* SPDX-License-Identifier: Apache-2.0 */
/* Prints a line for each check, and what they add up to. */
#include "ctl/report/confirmation.h"

#include <inttypes.h>

#include "protocol/base/text.h"

static const struct {
    const char *name;
    hs_style style;
    const char *meaning;
} findings[] = {
    {"verified", HS_BAD, "the failure is real, and stands the engine's strictest comparison"},
    {"confirmed", HS_BAD, "the failure is real, and its bundle replays"},
    {"rerun_repeated", HS_CAUTION, "the failure recurs, but the check of its bundle has not passed"},
    {"control_failed", HS_CAUTION, "the failure recurs, but the version that should be fixed fails as well"},
    {"candidate", HS_CAUTION, "no rerun has settled whether the failure recurs"},
    {"not_reproducible", HS_CAUTION, "nothing recorded has changed, yet the failure does not recur alike"},
};

static void print_check(hs_printer *out, json_object *check) {
    const char *status = hs_get_text(check, "status", "?");
    json_object *counts = hs_get(check, "counts");
    uint64_t passed = hs_get_u64(counts, "passed", 0);
    hs_print(out, HS_PLAIN, "  %-16s ", hs_get_text(check, "kind", "?"));
    hs_print(out,
             hs_text_is(status, "pass")   ? HS_GOOD
             : hs_text_is(status, "fail") ? HS_BAD
                                          : HS_CAUTION,
             "%-12s", status);
    hs_print_line(out, HS_PLAIN, " %" PRIu64 "/%" PRIu64 "  %s", passed,
                  passed + hs_get_u64(counts, "failed", 0) + hs_get_u64(counts, "inconclusive", 0),
                  hs_get_text(hs_get(check, "guest"), "detail", ""));
}

void hs_report_confirmation(hs_printer *out, json_object *confirmation) {
    HS_VALUE_FOREACH(check, hs_get(confirmation, "checks"))
        if (json_object_equal(hs_get(check, "confirmation_id"), hs_get(confirmation, "confirmation_id")))
            print_check(out, check);
    for (size_t i = 0; i < HS_COUNT(findings); i++) {
        if (!hs_text_is(hs_get_text(confirmation, "finding", NULL), findings[i].name))
            continue;
        hs_print(out, findings[i].style, "%s", findings[i].name);
        hs_print_line(out, HS_PLAIN, ": %s", findings[i].meaning);
    }
}
