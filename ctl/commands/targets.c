/* SPDX-License-Identifier: Apache-2.0 */
/* `targets`: the configured targets and the demos. Only the system service's need a daemon. */
#include "ctl/commands/commands.h"

#include "ctl/report/json.h"
#include "ctl/target/request.h"

static void print_target(hs_printer *out, json_object *row) {
    const char *description = hs_get_text(row, "description", "");
    hs_print_line(out, HS_PLAIN, *description ? "%-24s %-8s %s" : "%-24s %s%s", hs_get_text(row, "name", "?"),
                  hs_get_text(row, "kind", "?"), description);
}

int hs_command_targets(hs_session *session, hs_error *err) {
    HS_AUTO_VALUE json_object *list = NULL;
    if (hs_request_list_targets(session, &list, err) < 0)
        return err->code;
    bool as_json = hs_args_has(&session->args, HS_OPTION_JSON);
    HS_VALUE_FOREACH(row, hs_get(list, "targets"))
        (as_json ? hs_print_json_line : print_target)(&session->out, row);
    if (as_json)
        hs_print_json_end(&session->out, NULL);
    return HS_EXIT_FINE;
}
