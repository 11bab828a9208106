/* SPDX-License-Identifier: Apache-2.0 */
/* Finds, reads and writes bundles, and says how to replay one. */
#include "ctl/session/bundle_file.h"

#include <fts.h>
#include <unistd.h>

#include "ctl/session/files.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

static bool is_hash(const char *input) {
    size_t digits = strspn(input, "0123456789abcdef");
    return digits >= HS_BUNDLE_HASH_DIGITS_MIN && !input[digits] && access(input, F_OK) < 0;
}

static int read_input(hs_session *session, const char *input, char **ret, size_t *ret_size, hs_error *err) {
    if (hs_text_is(input, "-"))
        return hs_read_all(STDIN_FILENO, "standard input", HS_BUNDLE_INPUT_BYTES_MAX, ret, ret_size, err);
    if (!is_hash(input))
        return hs_read_file(input, HS_BUNDLE_INPUT_BYTES_MAX, ret, ret_size, err);
    HS_AUTO_VALUE json_object *stored = NULL;
    if (hs_session_fetch(session, HS_METHOD_BUNDLES_GET, "hash", input, &stored, err) < 0)
        return err->code;
    *ret = hs_strdup(hs_get_text(stored, "bundle", ""));
    *ret_size = strlen(*ret);
    return 0;
}

int hs_bundle_file_read(hs_session *session, const char *input, hs_bundle **ret, hs_error *err) {
    HS_AUTO_FREE char *text = NULL;
    size_t size = 0;
    if (read_input(session, input, &text, &size, err) < 0)
        return hs_error_code(err->code);
    if (hs_bundle_parse(text, size, ret, err) < 0)
        return hs_error_prefix(err, "%s", hs_text_is(input, "-") ? "standard input" : input);
    return 0;
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* macOS leaves a ._NAME of its own beside each file that it copies. */
static bool is_bundle(const FTSENT *entry) {
    return (entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
           hs_text_ends_with(entry->fts_name, ".hairspring") && !hs_text_after(entry->fts_name, "._");
}

int hs_bundle_files_list(const char *folder, char ***ret, hs_error *err) {
    FTS *walk = fts_open((char *const[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                         compare_names);
    if (!walk)
        return hs_error_set(err, -errno, "read %s", folder);
    HS_AUTO_TEXTS char **paths = NULL;
    int r = 0;
    for (const FTSENT *entry; r == 0 && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
            r = hs_error_set(err, -entry->fts_errno, "read %s", entry->fts_path);
        else if (is_bundle(entry))
            arrput(paths, hs_strdup(entry->fts_path));
    }
    (void)fts_close(walk);
    if (r == 0 && !paths)
        return hs_error_say(err, -ENOENT, "the folder %s holds no .hairspring file", folder);
    if (r == 0)
        *ret = HS_TAKE(paths);
    return r;
}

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
    if (hs_session_prints_text(session))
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
