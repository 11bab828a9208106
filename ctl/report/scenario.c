/* SPDX-License-Identifier: Apache-2.0 */
/* Words a scenario's counts. */
#include "ctl/report/scenario.h"

#include <inttypes.h>

#include "ctl/report/words.h"

void hs_report_executions(hs_printer *out, json_object *outcome) {
    uint64_t discarded = hs_get_u64(outcome, "discarded", 0), cut_short = hs_get_u64(outcome, "cut_short", 0);
    hs_print(out, HS_PLAIN, "%s", hs_counted(hs_get_u64(outcome, "executions", 0), "execution").text);
    if (discarded > 0)
        hs_print(out, HS_PLAIN, ", %" PRIu64 " of them discarded", discarded);
    if (cut_short > 0)
        hs_print(out, HS_PLAIN, ", %" PRIu64 " of them cut short", cut_short);
}

void hs_report_discards(hs_printer *out, json_object *outcome) {
    HS_VALUE_FOREACH(row, hs_get(outcome, "discards"))
        hs_print_line(out, HS_DIM, "  %" PRIu64 " discarded at %s:%" PRIu64 ", such as: %s",
                      hs_get_u64(row, "count", 0), hs_get_text(row, "file", "?"), hs_get_u64(row, "line", 0),
                      hs_get_text(row, "example", ""));
}
