/* SPDX-License-Identifier: Apache-2.0 */
/* `shutdown`: stops the daemon and waits until it has gone. */
#include "ctl/commands/commands.h"

int hs_command_shutdown(hs_session *session, hs_error *err) {
    int is_up = hs_session_attach(session, err);
    if (is_up < 0 || (is_up && hs_client_shutdown(session->client, err) < 0))
        return err->code;
    hs_print_line(&session->out, HS_PLAIN, "hairspringd %s", is_up ? "has stopped" : "is not running");
    return HS_EXIT_FINE;
}
