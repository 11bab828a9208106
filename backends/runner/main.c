/* SPDX-License-Identifier: Apache-2.0 */
/* hairspring-runner: the coordinator of one job. The daemon starts it inside the sandbox. */
#include <stdio.h>

#include "backends/search/doctor.h"
#include "backends/search/exec.h"
#include "backends/search/replay.h"
#include "backends/search/search.h"
#include "backends/sim/backend.h"
#include "config.h"
#include "protocol/base/alloc.h"
#include "protocol/base/frame.h"
#include "protocol/base/text.h"

#if HAVE_NATIVE_ENGINE
#include "backends/process/backend.h"
#endif

/* By the kind of target that each runs. */
static const hs_backend_ops *const backends[HS_TARGET_PROCESS + 1] = {
    [HS_TARGET_SIM] = &hs_sim_backend,
#if HAVE_NATIVE_ENGINE
    [HS_TARGET_PROCESS] = &hs_native_backend,
#endif
};

static int choose_backend(const hs_target *target, const hs_backend_ops **ret, hs_error *err) {
    if (target->kind == HS_TARGET_WASM)
        return hs_error_say(err, -EINVAL, "this version has no wasm backend");
    if (target->kind == HS_TARGET_PROCESS && hs_text_is(target->backend, "hermit"))
        return hs_error_say(err, -EINVAL,
                            "this version has no Hermit backend; remove `backend` to use the native engine");
    if (!backends[target->kind])
        return hs_error_say(err, -EOPNOTSUPP, "this build has no native engine, which needs an x86-64 CPU");
    *ret = backends[target->kind];
    return 0;
}

static void check_host(hs_run *run) {
    json_object *checks = hs_set(run->outcome, "checks", hs_new_array());
    for (size_t kind = 0; kind < HS_COUNT(backends); kind++)
        if (backends[kind] && backends[kind]->check_host)
            backends[kind]->check_host(checks);
    if (backends[HS_TARGET_PROCESS])
        return;
    json_object *row = hs_push(checks, hs_new_object());
    hs_set_text(row, "name", "native engine");
    hs_set_bool(row, "ok", false);
    hs_set_bool(row, "required", false);
    hs_set_text(row, "detail", "not in this build, so only sim targets run");
    hs_set_text(row, "mend", "build on an x86-64 machine, with the native_engine option enabled");
}

static int run_job(hs_run *run, hs_error *err) {
    const hs_job *job = run->job;
    if (job->mode == HS_JOB_HOST) {
        check_host(run);
        return 0;
    }
    const hs_backend_ops *ops = NULL;
    int r = choose_backend(job->target, &ops, err);
    if (r < 0)
        return r;
    hs_set_text(run->outcome, "backend", ops->name);
    r = ops->prepare(job, &run->backend, err);
    if (r < 0)
        return r;

    if (job->mode == HS_JOB_SEARCH)
        hs_search(run, NULL);
    else if (job->mode == HS_JOB_REPLAY)
        hs_replay(run);
    else if (job->mode == HS_JOB_DOCTOR)
        hs_doctor(run);
    else
        hs_exec(run);
    ops->free(HS_TAKE(run->backend));
    return 0;
}

static int serve_daemon(hs_error *err) {
    HS_AUTO_VALUE json_object *order = NULL;
    if (hs_frame_receive(HS_RUNNER_FD_DAEMON, &order, err) <= 0)
        return hs_error_say(err, -EBADF, "no job arrived; only hairspringd starts this program");

    hs_run run;
    hs_run_init(&run, HS_RUNNER_FD_DAEMON, HS_RUNNER_FD_HOST, hs_get(order, "sandbox"));
    HS_CLEANUP(hs_job_freep) hs_job *job = NULL;
    int r = hs_job_from_value(hs_get(order, "job"), &job, err);
    run.job = job;
    if (r < 0 || run_job(&run, err) < 0)
        hs_run_abort(&run, err);
    return hs_run_finish(&run, err);
}

int main(void) {
    hs_error err;
    if (serve_daemon(&err) < 0) {
        fprintf(stderr, "hairspring-runner: %s\n", err.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
