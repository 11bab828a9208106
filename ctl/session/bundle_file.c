/* SPDX-License-Identifier: Apache-2.0 */
/* Writes a failure's bundle, and says how to replay it. */
#include "ctl/session/bundle_file.h"

#include "ctl/session/files.h"
#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

char *hs_bundle_file_write(const hs_session *session, json_object *failure, hs_error *err) {
    const char *folder = hs_args_text(&session->args, HS_OPTION_BUNDLE_DIR);
    HS_AUTO_FREE char *path =
        hs_format("%s%s%s-%.8s.hairspring", folder, hs_text_ends_with(folder, "/") ? "" : "/",
                  hs_get_text(failure, "target", ""), hs_get_text(failure, "bundle_hash", ""));
    if (hs_make_folders(folder, 0777, err) < 0 ||
        hs_file_write(path, hs_get_text(failure, "bundle", ""), HS_FILE_REPLACE, err) < 0)
        return NULL;
    return HS_TAKE(path);
}

hs_printer *hs_begin_remark(hs_session *session, const char *target) {
    if (!hs_session_prints_json(session))
        return &session->out;
    hs_print(&session->log, HS_PLAIN, "%s: ", target);
    return &session->log;
}

void hs_bundle_file_announce(hs_session *session, json_object *failure, const char *path,
                             const char *options) {
    const char *target = hs_get_text(failure, "target", "?");
    if (path)
        hs_print_line(hs_begin_remark(session, target), HS_PLAIN, "bundle written: %s", path);
    HS_AUTO_FREE char *hint =
        hs_session_hint(session, "replay", path ?: hs_get_text(failure, "bundle_hash", ""));
    hs_printer *out = hs_begin_remark(session, target);
    hs_print(out, HS_PLAIN, "replay it with: ");
    hs_print_line(out, HS_BOLD, "%s%s", hint, options);
}
