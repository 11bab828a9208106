/* SPDX-License-Identifier: Apache-2.0 */
/* `replay`: runs the failure in a bundle again. */
#include "ctl/commands/commands.h"

#include <inttypes.h>
#include <unistd.h>

#include "ctl/report/failure.h"
#include "ctl/report/json.h"
#include "ctl/session/bundle_file.h"
#include "ctl/target/request.h"
#include "ctl/target/trust.h"
#include "protocol/base/alloc.h"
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

static int load_bundle(hs_session *session, hs_bundle **ret, hs_error *err) {
    const char *input = session->args.operands[0];
    HS_AUTO_FREE char *text = NULL;
    size_t size = 0;
    if (read_input(session, input, &text, &size, err) < 0)
        return hs_error_code(err->code);
    if (hs_bundle_parse(text, size, ret, err) < 0)
        return hs_error_prefix(err, "%s", hs_text_is(input, "-") ? "standard input" : input);
    return 0;
}

static void complete_request(const hs_session *session, const hs_bundle *bundle, json_object *request) {
    const hs_args *args = &session->args;
    HS_AUTO_FREE char *text = hs_bundle_format(bundle);
    hs_set_text(request, "bundle", text);
    hs_set_bool(request, "exact", hs_args_has(args, HS_OPTION_EXACT));
    hs_set_bool(request, "allow_environment_change", hs_args_has(args, HS_OPTION_ALLOW_ENVIRONMENT_CHANGE));
    if (session->debugger)
        hs_set_bool(request, "debug", true);
    if (hs_args_has(args, HS_OPTION_STOP_AT))
        hs_set_u64(request, "stop_at", hs_args_number(args, HS_OPTION_STOP_AT));
}

/* The failure, if the bundle that was replayed does not lead straight to it. */
static json_object *new_failure(json_object *outcome) {
    json_object *failure = hs_get(outcome, "failure");
    return !hs_get_bool(outcome, "reproduced") && hs_get(failure, "bundle") ? failure : NULL;
}

/* A replay is not stored, so the store will not vouch for a command that has just run with consent. */
static void keep_bundle(hs_session *session, json_object *request, json_object *failure) {
    hs_error why_not;
    HS_AUTO_FREE char *path = hs_bundle_file_write(session, failure, &why_not);
    bool ad_hoc = hs_get_bool(hs_get(request, "definition"), "ad_hoc");
    if (path)
        hs_bundle_file_announce(session, failure, path, ad_hoc ? " --trust-command" : "");
    else
        hs_print_warning(&session->log, "the new bundle has no file: %s", why_not.message);
}

static void advise(hs_session *session, json_object *request, json_object *outcome) {
    if (new_failure(outcome))
        keep_bundle(session, request, new_failure(outcome));
    HS_AUTO_FREE char *hint = hs_request_native_hint(session, request, outcome);
    if (hint)
        hs_report_native_hint(hs_begin_remark(session, hs_request_name(request)), hint);
}

static int replay_as_json(hs_session *session, json_object *request, hs_error *err) {
    HS_AUTO_VALUE json_object *result = NULL;
    if (hs_session_run(session, HS_METHOD_BUNDLES_REPLAY, request, &result, err) < 0)
        return err->code;
    json_object *outcome = hs_get(result, "outcome");
    advise(session, request, outcome);
    hs_set_text(result, "target", hs_request_name(request));
    hs_print_json(&session->out, result);
    return (int)hs_outcome_exit(outcome);
}

static int replay_as_text(hs_session *session, json_object *request, hs_error *err) {
    HS_AUTO_VALUE json_object *outcome = NULL;
    int code = hs_session_judge(session, HS_METHOD_BUNDLES_REPLAY, request, &outcome, err);
    int stopped = session->debugger ? hs_debugger_finish(session->debugger, err) : 0;
    if (stopped < 0 || !outcome)
        return stopped < 0 ? stopped : code;
    hs_report_changes(&session->out, outcome);
    if (hs_get(outcome, "failure") && !stopped) /* or its story came before the debugger */
        hs_report_story(&session->out, hs_get(outcome, "failure"));
    hs_report_bundle(&session->out, new_failure(outcome));
    advise(session, request, outcome);
    hs_report_replay(&session->out, outcome);
    return code;
}

int hs_command_replay(hs_session *session, hs_error *err) {
    bool as_json = hs_session_prints_json(session);
    if (hs_debugger_new(&session->args, &session->out, &session->debugger, err) < 0)
        return err->code;
    if (as_json && session->debugger)
        return hs_error_say(err, -EINVAL, "a debugger needs the terminal, so leave out --format json");

    HS_CLEANUP(hs_bundle_freep) hs_bundle *bundle = NULL;
    HS_AUTO_VALUE json_object *request = NULL;
    if (load_bundle(session, &bundle, err) < 0 || hs_trust_request(session, bundle, &request, err) < 0)
        return err->code;
    complete_request(session, bundle, request);
    if (as_json)
        return replay_as_json(session, request, err);
    hs_print_line(&session->out, HS_PLAIN, "hairspring: replaying %s (seed %" PRIu64 ")",
                  hs_request_name(request), bundle->seed);
    return replay_as_text(session, request, err);
}
