/* SPDX-License-Identifier: Apache-2.0 */
/* `test`: searches each target in turn, reports, and writes the bundles. */
#include "ctl/commands/commands.h"

#include <inttypes.h>

#include "ctl/report/json.h"
#include "ctl/session/bundle_file.h"
#include "ctl/target/request.h"
#include "protocol/base/alloc.h"
#include "protocol/base/entropy.h"

typedef struct tester {
    hs_session *session;
    uint64_t seed;
    bool is_first;
    json_object *rows; /* for --format json; NULL for text */
} tester;

/* The store has the bundle too, so a file that cannot be written costs only the file. */
static void tell_how_to_replay(hs_session *session, json_object *failure, const char *path,
                               const hs_error *why_not) {
    if (!path) {
        (void)hs_print_flush(&session->out);
        hs_print_warning(&session->log, "the bundle is stored, but has no file: %s", why_not->message);
    }
    hs_bundle_file_announce(session, failure, path, "");
}

static hs_exit report(const tester *t, json_object *request, json_object *outcome) {
    const char *target = hs_request_name(request);
    json_object *failure = hs_get(outcome, "failure");
    bool has_bundle = hs_get(failure, "bundle");
    hs_error why_not = {0};
    /* First, so that the file exists even if the report has to wait for its reader. */
    HS_AUTO_FREE char *path = has_bundle ? hs_bundle_file_write(t->session, failure, &why_not) : NULL;
    if (!t->rows)
        hs_report_search(&t->session->out, target, outcome, t->is_first);
    if (has_bundle)
        tell_how_to_replay(t->session, failure, path, &why_not);
    HS_AUTO_FREE char *hint = hs_request_native_hint(t->session, request, outcome);
    if (hint)
        hs_report_native_hint(hs_begin_remark(t->session, target), hint);
    return hs_outcome_exit(outcome);
}

static hs_exit report_detached(const tester *t, const char *target, const char *id) {
    HS_AUTO_FREE char *hint = hs_session_hint(t->session, "show", id);
    hs_print_line(&t->session->log, HS_PLAIN, "hairspring: started %s (seed %" PRIu64 "); see it with: %s",
                  target, t->seed, hint);
    if (!t->rows)
        hs_print_line(&t->session->out, HS_PLAIN, "%s", id);
    return HS_EXIT_FINE;
}

static int test_target(const tester *t, json_object *request, hs_error *err) {
    const char *target = hs_request_name(request);
    bool detach = hs_args_has(&t->session->args, HS_OPTION_DETACH);
    hs_set_u64(request, "seed", t->seed);
    hs_set_bool(request, "detach", detach);
    if (!t->rows && !detach)
        hs_print_line(&t->session->out, HS_PLAIN, "hairspring: exploring %s (seed %" PRIu64 ")", target,
                      t->seed);

    HS_AUTO_VALUE json_object *result = NULL;
    if (hs_session_run(t->session, HS_METHOD_RUNS_START, request, &result, err) < 0)
        return err->code;
    const char *id = hs_get_text(hs_get(result, "run"), "id", "?");
    json_object *outcome = hs_get(result, "outcome");
    if (t->rows) {
        json_object *row = hs_push(t->rows, hs_new_object());
        hs_set_text(row, "target", target);
        hs_set_text(row, "run_id", id);
        hs_set(row, "outcome", json_object_get(outcome));
    }
    return (int)(detach ? report_detached(t, target, id) : report(t, request, outcome));
}

int hs_command_test(hs_session *session, hs_error *err) {
    const hs_args *args = &session->args;
    HS_AUTO_VALUE json_object *requests = NULL;
    if (hs_request_for_arguments(session, &requests, err) < 0)
        return err->code;
    HS_AUTO_VALUE json_object *rows = hs_session_prints_json(session) ? hs_new_array() : NULL;
    tester t = {
        .session = session,
        .seed = hs_args_has(args, HS_OPTION_SEED) ? hs_args_number(args, HS_OPTION_SEED) : hs_entropy_seed(),
        .rows = rows,
    };

    int code = HS_EXIT_FINE;
    HS_VALUE_FOREACH(request, requests) {
        t.is_first = request_index == 0;
        if (!t.is_first && !rows && !hs_args_has(args, HS_OPTION_DETACH))
            hs_print_end(&session->out);
        int r = test_target(&t, request, err);
        code = r < 0 ? r : (int)hs_exit_worse(code, r);
        if (r < 0 || hs_session_interrupted())
            break;
    }
    if (hs_value_length(rows) > 0)
        hs_print_json(&session->out, rows);
    return code;
}
