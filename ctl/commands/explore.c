/* SPDX-License-Identifier: Apache-2.0 */
/* `explore`: `serve`, with one model added to its targets and a check of it under way. */
#include "ctl/commands/commands.h"

#include "ctl/target/request.h"
#include "protocol/base/alloc.h"

/* Whoever walks or checks the target from the browser then gets the same model. */
static void fix_params(json_object *request) {
    json_object *definition = hs_get(request, "definition"), *given = hs_get(request, "params");
    if (!given)
        return;
    json_object *fixed = hs_get(definition, "params") ?: hs_set(definition, "params", hs_new_object());
    json_object_object_foreach(given, name, value)
        hs_set(fixed, name, json_object_get(value));
}

int hs_command_explore(hs_session *session, hs_error *err) {
    HS_AUTO_VALUE json_object *request = NULL;
    if (hs_request_for_own_model(session, &request, err) < 0)
        return err->code;
    fix_params(request);
    hs_set_bool(hs_set(request, "check", hs_command_check_options(&session->args)), "keep_going", true);
    HS_AUTO_FREE char *option = hs_format("--explore=%s", json_object_to_json_string(request));
    return hs_command_serve_with(session, option, err);
}
