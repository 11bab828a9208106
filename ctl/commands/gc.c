/* SPDX-License-Identifier: Apache-2.0 */
/* `gc`: reports old runs, and removes them when given that report's cutoff, count and digest. */
#include "ctl/commands/commands.h"

#include <inttypes.h>
#include <unistd.h>

#include "ctl/report/json.h"
#include "ctl/report/words.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/hash.h"
#include "protocol/base/path.h"
#include "protocol/base/text.h"

enum {
    HOUR_MS = 3600000
};

/* Sets *ret to the time that lies age before now. */
static int find_cutoff(const char *age, uint64_t *ret, hs_error *err) {
    if (!age)
        return hs_error_say(err, -EINVAL, "`gc` needs --older-than AGE, such as 30d");
    HS_AUTO_FREE char *digits = hs_strndup(age, strspn(age, "0123456789"));
    const char *unit = age + strlen(digits);
    uint64_t hours = hs_text_is(unit, "h")   ? 1
                     : hs_text_is(unit, "d") ? 24
                     : hs_text_is(unit, "w") ? 7 * 24
                                             : 0;
    uint64_t count, now_ms = hs_clock_epoch_ms();
    if (hours == 0 || hs_text_to_u64(digits, 10, &count) < 0)
        return hs_error_say(err, -EINVAL,
                            "--older-than takes a whole number and h, d or w, such as 30d, not '%s'", age);
    *ret = count > now_ms / (hours * HOUR_MS) ? 0 : now_ms - count * hours * HOUR_MS;
    return 0;
}

static int make_params(const hs_args *args, json_object *params, hs_error *err) {
    uint64_t cutoff;
    if (find_cutoff(hs_args_text(args, HS_OPTION_OLDER_THAN), &cutoff, err) < 0)
        return hs_error_code(err->code);
    bool applies = hs_args_has(args, HS_OPTION_APPLY), has_cutoff = hs_args_has(args, HS_OPTION_CUTOFF);
    if (hs_args_has(args, HS_OPTION_EXPECT_RUNS) != applies ||
        hs_args_has(args, HS_OPTION_EXPECT_DIGEST) != applies || (applies && !has_cutoff))
        return hs_error_say(
            err, -EINVAL,
            "--apply, --cutoff, --expect-runs and --expect-digest go together; `gc` without them "
            "prints the whole command");
    if (hs_args_number(args, HS_OPTION_CUTOFF) > cutoff)
        return hs_error_say(err, -EINVAL, "--cutoff would take runs that are not older than %s",
                            hs_args_text(args, HS_OPTION_OLDER_THAN));
    hs_set_u64(params, "cutoff", has_cutoff ? hs_args_number(args, HS_OPTION_CUTOFF) : cutoff);
    hs_set_text(params, "states", hs_args_text(args, HS_OPTION_STATE));
    hs_set_bool(params, "apply", applies);
    hs_set_u64(params, "expect_runs", hs_args_number(args, HS_OPTION_EXPECT_RUNS));
    hs_set_text(params, "expect_digest", hs_args_text(args, HS_OPTION_EXPECT_DIGEST));
    return 0;
}

/* By content, so that a file that someone has edited stays. */
static bool holds_one_of(const char *path, json_object *hashes) {
    hs_digest digest;
    if (!hs_text_ends_with(path, ".hairspring") || hs_digest_file(path, &digest, &(hs_error){0}) < 0)
        return false;
    HS_VALUE_FOREACH(hash, hashes)
        if (hs_text_is(hs_value_text(hash), digest.hex))
            return true;
    return false;
}

static int sweep_files(DIR *entries, const char *folder, json_object *result, hs_error *err) {
    json_object *files = hs_set(result, "bundle_files", hs_new_array());
    for (struct dirent *entry; (entry = hs_folder_next(entries));) {
        HS_AUTO_FREE char *path = hs_path_join(folder, entry->d_name);
        if (!holds_one_of(path, hs_get(result, "bundle_hashes")))
            continue;
        if (hs_get_bool(result, "applied") && unlink(path) < 0)
            return hs_error_set(err, -errno, "the runs are removed, but not %s", path);
        hs_push(files, hs_new_text(path));
    }
    return 0;
}

static void print_apply_hint(hs_session *session, json_object *result) {
    static const hs_option_id kept[] = {HS_OPTION_OLDER_THAN, HS_OPTION_STATE, HS_OPTION_GC_BUNDLE_DIR};
    hs_printer *out = &session->out;
    HS_AUTO_FREE char *start = hs_session_hint(session, "gc", NULL);
    hs_print(out, HS_PLAIN, "nothing was removed; remove them with: %s", start);
    for (size_t i = 0; i < HS_COUNT(kept); i++) {
        if (!hs_args_has(&session->args, kept[i]))
            continue;
        HS_AUTO_FREE char *value = hs_shell_word(hs_args_text(&session->args, kept[i]));
        hs_print(out, HS_PLAIN, " --%s %s", hs_options[kept[i]].name, value);
    }
    hs_print_line(out, HS_PLAIN, " --apply --cutoff %" PRIu64 " --expect-runs %" PRIu64 " --expect-digest %s",
                  hs_get_u64(result, "cutoff", 0), hs_get_u64(result, "runs", 0),
                  hs_get_text(result, "digest", "?"));
}

static void print_result(hs_session *session, json_object *result) {
    hs_printer *out = &session->out;
    bool applied = hs_get_bool(result, "applied");
    uint64_t runs = hs_get_u64(result, "runs", 0);
    hs_print_line(out, HS_PLAIN, "%s %s that ended before %s, in any project", applied ? "removed" : "found",
                  hs_counted(runs, "run").text, hs_local_time(hs_get_u64(result, "cutoff", 0)).text);
    hs_print_line(out, HS_PLAIN, "  states: %s", hs_get_text(result, "states", "?"));
    hs_print_line(out, HS_PLAIN, "  with:   %s, %s, %s",
                  hs_counted(hs_get_u64(result, "trials", 0), "trial").text,
                  hs_counted(hs_get_u64(result, "failures", 0), "failure").text,
                  hs_counted(hs_get_u64(result, "bundles", 0), "bundle").text);
    HS_VALUE_FOREACH(path, hs_get(result, "bundle_files"))
        hs_print_line(out, HS_PLAIN, "  file:   %s", hs_value_text(path));
    hs_print_line(out, HS_PLAIN, "  store:  %s now", hs_sized(hs_get_u64(result, "store_bytes", 0)).text);
    if (!applied && runs > 0)
        print_apply_hint(session, result);
}

int hs_command_gc(hs_session *session, hs_error *err) {
    const char *folder = hs_args_text(&session->args, HS_OPTION_GC_BUNDLE_DIR);
    HS_AUTO_FOLDER DIR *entries = folder ? opendir(folder) : NULL;
    if (folder && !entries)
        return hs_error_set(err, -errno, "--bundle-dir %s", folder);
    HS_AUTO_VALUE json_object *params = hs_new_object(), *result = NULL;
    if (make_params(&session->args, params, err) < 0 ||
        hs_session_call(session, HS_METHOD_STORE_GC, params, &result, err) < 0 ||
        sweep_files(entries, folder, result, err) < 0)
        return hs_error_code(err->code);
    if (hs_args_has(&session->args, HS_OPTION_JSON))
        hs_print_json_line(&session->out, result);
    else
        print_result(session, result);
    return HS_EXIT_FINE;
}
