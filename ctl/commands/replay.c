/* SPDX-License-Identifier: Apache-2.0 */
/* `replay`: runs the failure in a bundle again. */
#include "ctl/commands/commands.h"

#include <inttypes.h>
#include <unistd.h>

#include "ctl/target/request.h"
#include "ctl/target/trust.h"
#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

enum {
    HASH_DIGITS_MIN = 8
};

static bool is_hash(const char *input) {
    size_t digits = strspn(input, "0123456789abcdef");
    return digits >= HASH_DIGITS_MIN && !input[digits] && access(input, F_OK) < 0;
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

int hs_command_replay(hs_session *session, hs_error *err) {
    HS_CLEANUP(hs_bundle_freep) hs_bundle *bundle = NULL;
    HS_AUTO_VALUE json_object *request = NULL;
    if (hs_debugger_new(&session->args, &session->out, &session->debugger, err) < 0 ||
        load_bundle(session, &bundle, err) < 0 || hs_trust_request(session, bundle, &request, err) < 0)
        return err->code;
    HS_AUTO_FREE char *text = hs_bundle_format(bundle);
    hs_set_text(request, "bundle", text);
    hs_set_bool(request, "exact", hs_args_has(&session->args, HS_OPTION_EXACT));
    hs_set_bool(request, "allow_environment_change",
                hs_args_has(&session->args, HS_OPTION_ALLOW_ENVIRONMENT_CHANGE));
    if (session->debugger)
        hs_set_bool(request, "debug", true);
    if (hs_args_has(&session->args, HS_OPTION_STOP_AT))
        hs_set_u64(request, "stop_at", hs_args_number(&session->args, HS_OPTION_STOP_AT));

    hs_print_line(&session->out, HS_PLAIN, "hairspring: replaying %s (seed %" PRIu64 ")",
                  hs_request_name(request), bundle->seed);
    HS_AUTO_VALUE json_object *outcome = NULL;
    int code = hs_session_judge(session, HS_METHOD_BUNDLES_REPLAY, request, &outcome, err);
    HS_AUTO_FREE char *hint = hs_request_native_hint(session, request, outcome);
    if (hint) /* first, since scripts read the last line */
        hs_report_native_hint(&session->out, hint);
    int stopped = session->debugger ? hs_debugger_finish(session->debugger, err) : 0;
    if (stopped < 0)
        return stopped;
    if (outcome && stopped) /* its story came before the debugger */
        hs_set(outcome, "failure", NULL);
    if (outcome)
        hs_report_replay(&session->out, outcome);
    return code;
}
