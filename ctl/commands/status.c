/* SPDX-License-Identifier: Apache-2.0 */
/* `status`: the state of the daemon, which it does not start. */
#include "ctl/commands/commands.h"

#include <inttypes.h>

#include "ctl/report/json.h"
#include "ctl/report/words.h"

static void print_status(hs_printer *out, json_object *status, json_object *hello) {
    hs_print_line(out, HS_PLAIN, "hairspringd %s is running", hs_get_text(status, "version", "?"));
    hs_print_line(out, HS_PLAIN, "  pid:     %" PRIu64, hs_get_u64(status, "pid", 0));
    hs_print_line(out, HS_PLAIN, "  since:   %s", hs_local_time(hs_get_u64(status, "started_at", 0)).text);
    hs_print_line(out, HS_PLAIN, "  store:   %s", hs_get_text(status, "store", "?"));
    hs_print_line(out, HS_PLAIN, "  jobs:    %" PRIu64 " running (at most %" PRIu64 "), %" PRIu64 " queued",
                  hs_get_u64(status, "running", 0), hs_get_u64(status, "max_running", 0),
                  hs_get_u64(status, "queued", 0));
    hs_print_line(out, HS_PLAIN, "  clients: %" PRIu64, hs_get_u64(status, "clients", 0));
    hs_print_line(out, HS_PLAIN, "  role:    %s%s", hs_get_text(hello, "role", "?"),
                  hs_get_bool(hello, "adhoc") ? ", with the adhoc right" : "");
}

int hs_command_status(hs_session *session, hs_error *err) {
    HS_AUTO_VALUE json_object *status = NULL;
    int is_up = hs_session_attach(session, err);
    if (is_up < 0 || (is_up && hs_session_call(session, HS_METHOD_DAEMON_STATUS, NULL, &status, err) < 0))
        return err->code;

    if (hs_args_has(&session->args, HS_OPTION_JSON)) {
        status = status ?: hs_new_object();
        hs_set_bool(status, "up", is_up);
        hs_print_json_line(&session->out, status);
    } else if (is_up) {
        print_status(&session->out, status, hs_client_hello(session->client));
    } else {
        hs_print_line(&session->out, HS_PLAIN, "hairspringd is not running");
    }
    return HS_EXIT_FINE;
}
