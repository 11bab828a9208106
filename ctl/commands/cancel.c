/* SPDX-License-Identifier: Apache-2.0 */
/* `cancel`: stops a run, whoever started it. */
#include "ctl/commands/commands.h"

int hs_command_cancel(hs_session *session, hs_error *err) {
    const char *id = session->args.operands[0];
    HS_AUTO_VALUE json_object *result = NULL;
    if (hs_session_fetch(session, HS_METHOD_RUNS_CANCEL, "id", id, &result, err) < 0)
        return err->code;
    hs_print_line(&session->out, HS_PLAIN, "%s: %s", id,
                  hs_get_bool(result, "cancelled") ? "cancelled" : "had already ended");
    return HS_EXIT_FINE;
}
