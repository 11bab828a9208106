/* SPDX-License-Identifier: Apache-2.0 */
/* A trial is a seed and nothing more, so there is nothing to plan, to learn or to shrink. */
#include "backends/process/hermit/backend.h"

#include "backends/process/hermit/command.h"
#include "backends/process/hermit/host.h"
#include "backends/process/hermit/params.h"
#include "backends/process/hermit/serve.h"
#include "backends/process/inputs.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

typedef struct hermit {
    hs_backend base;
    const hs_job *job;
    char *program;
    hs_bundle *bundle; /* the one being replayed, or NULL */
    hs_hermit_setting setting;
    bool has_counters;
} hermit;

static void free_hermit(hs_backend *backend) {
    hermit *self = (hermit *)backend;
    if (!self)
        return;
    free(self->program);
    hs_bundle_free(self->bundle);
    free(self);
}
HS_DEFINE_CLEANUP(hs_backend *, free_hermit)

static int read_bundle(hermit *self, hs_error *err) {
    const hs_job *job = self->job;
    if (!job->bundle)
        return 0;
    int r = hs_bundle_parse(job->bundle, strlen(job->bundle), &self->bundle, err);
    if (r < 0 || !hs_text_is(self->bundle->backend, hs_hermit_backend.name))
        return r;
    return hs_hermit_params_check(self->bundle, job->target, &self->setting, err);
}

static int prepare(const hs_job *job, hs_backend **ret, hs_error *err) {
    hermit *self = HS_NEW(hermit);
    HS_CLEANUP(free_hermitp) hs_backend *backend = &self->base;
    *self = (hermit){
        .base.ops = &hs_hermit_backend, .job = job, .setting = {HS_HERMIT_EPOCH, HS_TRANSPORT_CHANNEL}};
    if (hs_job_find_program(job, &self->program, err) < 0 || read_bundle(self, err) < 0 ||
        hs_hermit_check_installed(job, err) < 0)
        return hs_error_code(err->code);
    self->has_counters = hs_hermit_has_counters();
    *ret = HS_TAKE(backend);
    return 0;
}

static void serve(hs_backend *backend) {
    const hermit *self = (hermit *)backend;
    hs_hermit_serve(self->job, self->setting);
}

static bool plan(hs_backend *backend, hs_trial_request *request) {
    return true;
}

static void learn(hs_backend *backend, const hs_trial_request *request, const hs_trial_result *result) {
}

static void summarize(hs_backend *backend, json_object *outcome) {
    if (hs_get_u64(outcome, "rated", 0) > 0 && !((hermit *)backend)->has_counters)
        hs_push(hs_get(outcome, "warnings"),
                hs_new_text("this host has no performance counters, so Hermit switched threads only at "
                            "system calls; --backend native also finds the races between them"));
}

static void describe(hs_backend *backend, json_object *detail, json_object *facts) {
    const hermit *self = (hermit *)backend;
    hs_inputs_describe(self->job, self->program, detail, facts);
    hs_hermit_params_describe(self->job->target, self->setting, detail, facts);
    if (self->bundle && self->bundle->format == 0)
        hs_hermit_params_imitate(self->bundle, self->job, self->program, facts);

    hs_digest digest;
    hs_error ignored;
    if (hs_digest_file(self->job->hermit, &digest, &ignored) == 0)
        hs_set_text(facts, "hermit.path.sha256", digest.hex);
    HS_AUTO_FREE char *version = hs_hermit_version(self->job);
    if (version)
        hs_set_text(facts, "hermit.version", version);
}

static bool recognizes(hs_backend *backend, const hs_trial_result *result) {
    return hs_hermit_params_match(((hermit *)backend)->bundle, result->detail);
}

const hs_backend_ops hs_hermit_backend = {
    .name = "hermit",
    .profile = HS_PROFILE_HERMIT,
    .rules_version = 1,
    .default_max_trials = 200,
    .generation_trials = 256,
    .one_trial_each = true,
    .can_verify = true,
    .prepare = prepare,
    .free = free_hermit,
    .serve = serve,
    .plan = plan,
    .learn = learn,
    .summarize = summarize,
    .describe = describe,
    .recognizes = recognizes,
    .check_host = hs_hermit_check_host,
};
