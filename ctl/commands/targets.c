/* SPDX-License-Identifier: Apache-2.0 */
/* `targets`: the configured targets and the demos. Only the system service's need a daemon. */
#include "ctl/commands/commands.h"

#include "ctl/report/json.h"
#include "ctl/target/request.h"
#include "protocol/base/containers.h"

/* In the form of the daemon's targets.list. */
static int list_config(const hs_session *session, json_object **ret, hs_error *err) {
    static const char *const keys[] = {"name", "kind", "description", "budget"};
    HS_CLEANUP(hs_config_freep) hs_config *config = NULL;
    if (hs_request_load_config(session, &config, err) < 0)
        return err->code;
    *ret = hs_new_object();
    json_object *rows = hs_set(*ret, "targets", hs_new_array());
    HS_FOREACH(entry, config->entries) {
        HS_AUTO_VALUE json_object *definition = hs_target_to_value(entry->target, false);
        json_object *row = hs_push(rows, hs_new_object());
        for (size_t i = 0; i < HS_COUNT(keys); i++)
            hs_set(row, keys[i], json_object_get(hs_get(definition, keys[i])));
    }
    return 0;
}

static void print_target(hs_printer *out, json_object *row) {
    const char *description = hs_get_text(row, "description", "");
    hs_print_line(out, HS_PLAIN, *description ? "%-24s %-8s %s" : "%-24s %s%s", hs_get_text(row, "name", "?"),
                  hs_get_text(row, "kind", "?"), description);
}

int hs_command_targets(hs_session *session, hs_error *err) {
    HS_AUTO_VALUE json_object *list = NULL;
    int r = hs_request_uses_service(session)
                ? hs_session_call(session, HS_METHOD_TARGETS_LIST, NULL, &list, err)
                : list_config(session, &list, err);
    if (r < 0)
        return r;
    bool as_json = hs_args_has(&session->args, HS_OPTION_JSON);
    HS_VALUE_FOREACH(row, hs_get(list, "targets"))
        (as_json ? hs_print_json_line : print_target)(&session->out, row);
    if (as_json)
        hs_print_json_end(&session->out, NULL);
    return HS_EXIT_FINE;
}
