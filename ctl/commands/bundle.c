/* SPDX-License-Identifier: Apache-2.0 */
/* `bundle show` and `bundle export`: a stored bundle. */
#include "ctl/commands/commands.h"

#include <string.h>

#include "ctl/session/files.h"

static int fetch_bundle(hs_session *session, json_object **ret, hs_error *err) {
    return hs_session_fetch(session, HS_METHOD_BUNDLES_GET, "hash", session->args.operands[0], ret, err);
}

int hs_command_bundle_show(hs_session *session, hs_error *err) {
    HS_AUTO_VALUE json_object *result = NULL;
    if (fetch_bundle(session, &result, err) < 0)
        return err->code;
    const char *text = hs_get_text(result, "bundle", "");
    hs_print_block(&session->out, "", text, strlen(text));
    return HS_EXIT_FINE;
}

int hs_command_bundle_export(hs_session *session, hs_error *err) {
    const char *path = hs_args_text(&session->args, HS_OPTION_OUTPUT);
    if (!path)
        return hs_error_say(err, -EINVAL,
                            "`bundle export` needs --output FILE; `bundle show` prints a bundle");
    HS_AUTO_VALUE json_object *result = NULL;
    if (fetch_bundle(session, &result, err) < 0 ||
        hs_file_write(path, hs_get_text(result, "bundle", ""), HS_FILE_OVERWRITE, err) < 0)
        return err->code;
    hs_print_line(&session->out, HS_PLAIN, "bundle written: %s", path);
    return HS_EXIT_FINE;
}
