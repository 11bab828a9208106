/* SPDX-License-Identifier: Apache-2.0 */
/* `trials`: the stored trials of a run. */
#include "ctl/commands/commands.h"

#include <inttypes.h>

#include "ctl/report/words.h"
#include "ctl/session/listing.h"

static void print_trial(hs_printer *out, json_object *trial) {
    const char *reason = hs_get_text(trial, "reason", NULL), *message = hs_get_text(trial, "message", NULL);
    hs_print(out, HS_PLAIN, "seed %-16" PRIu64 "  %-9s %16s", hs_get_u64(trial, "seed", 0),
             hs_get_text(trial, "verdict", "?"), hs_counted(hs_get_u64(trial, "steps", 0), "step").text);
    hs_print_line(out, HS_PLAIN, "%s%s%s%s", message ? "  " : "", reason ?: "", reason ? ": " : "",
                  message ?: "");
}

int hs_command_trials(hs_session *session, hs_error *err) {
    HS_AUTO_VALUE json_object *params = hs_new_object();
    hs_set_text(params, "run", session->args.operands[0]);
    hs_set_text(params, "verdict", hs_args_text(&session->args, HS_OPTION_VERDICT));
    return hs_listing_print(session, &(hs_listing){HS_METHOD_TRIALS_LIST, "trials", print_trial, params},
                            err);
}
