/* SPDX-License-Identifier: Apache-2.0 */
/* `results`: the stored runs. */
#include "ctl/commands/commands.h"

#include "ctl/report/words.h"
#include "ctl/session/listing.h"
#include "protocol/base/text.h"

static void print_run(hs_printer *out, json_object *run) {
    const char *state = hs_get_text(run, "state", "?");
    hs_style unless_passed = hs_text_is(state, "failed") ? HS_BAD : HS_CAUTION;
    hs_print(out, HS_PLAIN, "%s  ", hs_get_text(run, "id", "?"));
    hs_print(out, hs_text_is(state, "passed") ? HS_GOOD : unless_passed, "%-12s", state);
    hs_print_line(out, HS_PLAIN, " %-24s %16s  %s", hs_get_text(run, "target", "?"),
                  hs_counted(hs_get_u64(run, "steps", 0), "step").text,
                  hs_local_time(hs_get_u64(run, "created_at", 0)).text);
}

int hs_command_results(hs_session *session, hs_error *err) {
    return hs_listing_print(session, &(hs_listing){HS_METHOD_RUNS_LIST, "runs", print_run}, err);
}
