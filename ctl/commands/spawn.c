/* SPDX-License-Identifier: Apache-2.0 */
/* `spawn`: becomes a runner that puts a model's actors on the real network. */
#include "ctl/commands/commands.h"

#include <signal.h>
#include <unistd.h>

#include "config.h"
#include "ctl/target/request.h"
#include "protocol/base/alloc.h"
#include "protocol/base/install.h"
#include "protocol/job/job.h"

static json_object *new_order(const hs_session *session, json_object *request) {
    const hs_args *args = &session->args;
    json_object *order = hs_new_object(), *job = hs_set(order, "job", hs_new_object());
    hs_set_u64(job, "version", HS_JOB_VERSION);
    hs_set_text(job, "mode", hs_job_mode_name(HS_JOB_EXEC));
    hs_set_text(job, "project", session->project);
    hs_set(job, "target", json_object_get(hs_get(request, "definition")));
    if (hs_get(request, "params"))
        hs_set(job, "params", json_object_get(hs_get(request, "params")));
    hs_set_text(order, "addr", hs_args_text(args, HS_OPTION_ACTOR_ADDR));
    hs_set_text(order, "actors", hs_args_text(args, HS_OPTION_ACTORS));
    hs_set_text(order, "storage_dir", hs_args_text(args, HS_OPTION_STORAGE_DIR));
    hs_set_bool(order, "trace", hs_args_has(args, HS_OPTION_TRACE));
    return order;
}

int hs_command_spawn(hs_session *session, hs_error *err) {
    HS_AUTO_VALUE json_object *request = NULL;
    HS_AUTO_FREE char *program = NULL;
    if (hs_request_for_own_model(session, &request, err) < 0 ||
        hs_install_path(HS_PKGLIBEXECDIR, "hairspring-runner", &program, err) < 0)
        return err->code;
    HS_AUTO_VALUE json_object *order = new_order(session, request);
    hs_print_line(&session->log, HS_PLAIN,
                  "note: %s runs outside the sandbox, with your rights and the real network; Ctrl-C stops it",
                  hs_request_name(request));
    (void)hs_print_flush(&session->log);
    (void)signal(SIGPIPE, SIG_DFL); /* so that `| head` ends it */
    (void)execl(program, program, "--spawn", json_object_to_json_string(order), NULL);
    return hs_error_set(err, -errno, "start %s", program);
}
