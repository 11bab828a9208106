/* SPDX-License-Identifier: Apache-2.0 */
/* Starts engines, plans their trials, and merges what they learn. */
#include "backends/process/backend.h"

#include <unistd.h>

#include "backends/process/inputs.h"
#include "backends/process/knowledge.h"
#include "backends/process/native/cpu/cpuid.h"
#include "protocol/base/containers.h"
#include "protocol/base/install.h"
#include "protocol/base/text.h"

enum {
    /* This many seeds in a row share the data drawn before the first thread, and so one snapshot. */
    DATA_SEED_BLOCK = 256,
    /* A trial this many times longer than any that ended is taken for endless, and given up... */
    ENDLESS_FACTOR = 100,
};
/* ...but never before half a second of virtual CPU time. */
#define ENDLESS_TICKS_MIN UINT64_C(250000000)

typedef struct native {
    hs_backend base;
    const hs_job *job;
    char *program;
    char *engine;
    hs_knowledge *knowledge;
    size_t site_count;
} native;

static void free_native(hs_backend *backend) {
    native *self = (native *)backend;
    if (!self)
        return;
    json_object_put(backend->setup);
    free(self->program);
    free(self->engine);
    free(self->knowledge);
    free(self);
}
HS_DEFINE_CLEANUP(hs_backend *, free_native)

static json_object *make_setup(const native *self) {
    const hs_target *target = self->job->target;
    HS_AUTO_TEXTS char **environment = hs_job_environment(self->job);
    HS_AUTO_FREE char *cwd = hs_job_cwd(self->job);
    json_object *setup = hs_new_object();
    hs_set_text(setup, "program", self->program);
    hs_set(setup, "arguments", hs_new_texts(target->command));
    hs_set(setup, "environment", hs_new_texts(environment));
    hs_set_text(setup, "cwd", cwd);
    hs_set_text(setup, "project", self->job->project);
    hs_set_u64(setup, "tasks_max", target->pids_max);
    hs_set_u64(setup, "timeout_ms", HS_MIN(target->trial_timeout_secs, UINT32_MAX) * 1000);
    hs_set_bool(setup, "hang_is_violation", target->hang_is_violation);
    return setup;
}

static int prepare(const hs_job *job, hs_backend **ret, hs_error *err) {
    native *self = HS_NEW(native);
    HS_CLEANUP(free_nativep) hs_backend *backend = &self->base;
    *self = (native){.base.ops = &hs_native_backend, .job = job, .knowledge = HS_NEW(hs_knowledge)};
    int r = hs_job_find_program(job, &self->program, err);
    if (r == 0)
        r = hs_install_path(HS_PKGLIBEXECDIR, "hairspring-engine", &self->engine, err);
    if (r < 0)
        return r;
    backend->setup = make_setup(self);
    *ret = HS_TAKE(backend);
    return 0;
}

static void serve(hs_backend *backend) {
    char *engine = ((native *)backend)->engine;
    execv(engine, (char *[]){engine, NULL});
    hs_error err, ignored;
    hs_error_set(&err, -errno, "run %s", engine);
    hs_channel *channel;
    if (hs_channel_open(&channel, &ignored) == 0)
        hs_channel_fail(channel, &err);
}

/* A program with one thread has no snapshot to share, so each of its trials gets data of its own. */
static bool plan(hs_backend *backend, hs_trial_request *request) {
    const native *self = (native *)backend;
    if (self->knowledge->is_concurrent)
        request->data_seed = request->seed - request->seed % DATA_SEED_BLOCK;
    if (self->knowledge->ticks > 0 && !self->job->target->hang_is_violation)
        request->steps_max = HS_MAX(
            ENDLESS_TICKS_MIN, HS_MIN(self->knowledge->ticks, UINT64_MAX / ENDLESS_FACTOR) * ENDLESS_FACTOR);
    return true;
}

static void learn_site(native *self, hs_known_site seen) {
    size_t index = hs_knowledge_search(self->knowledge, self->site_count, seen.id);
    if (index == self->site_count || self->knowledge->sites[index].id != seen.id) {
        if (self->site_count == HS_KNOWN_SITES_MAX)
            return;
        self->knowledge =
            hs_realloc(self->knowledge, sizeof(hs_knowledge) + (self->site_count + 1) * sizeof seen);
        hs_known_site *gap = &self->knowledge->sites[index];
        memmove(gap + 1, gap, (self->site_count++ - index) * sizeof seen);
        *gap = (hs_known_site){.id = seen.id, .visits = 1, .threads = 1, .weight = 1};
    }
    hs_known_site *site = &self->knowledge->sites[index];
    site->visits = HS_MAX(site->visits, seen.visits);
    site->threads = HS_MAX(site->threads, seen.threads);
    site->weight = HS_MAX(site->weight, seen.weight);
}

static void learn(hs_backend *backend, const hs_trial_request *request, const hs_trial_result *result) {
    native *self = (native *)backend;
    size_t size = arrlenu(result->coverage);
    hs_knowledge seen;
    if (size < sizeof seen)
        return;
    memcpy(&seen, result->coverage, sizeof seen);
    self->knowledge->is_concurrent = true;
    self->knowledge->ticks = HS_MAX(self->knowledge->ticks, seen.ticks);
    if (request->index == 0)
        self->knowledge->slices = seen.slices;
    for (size_t i = 0; i < HS_MIN(hs_knowledge_site_count(size), HS_KNOWN_SITES_MAX); i++) {
        hs_known_site site;
        memcpy(&site, result->coverage + sizeof seen + i * sizeof site, sizeof site);
        learn_site(self, site);
    }
}

static const void *knowledge(hs_backend *backend, size_t *ret_size) {
    const native *self = (native *)backend;
    *ret_size = sizeof(hs_knowledge) + self->site_count * sizeof(hs_known_site);
    return self->knowledge;
}

/* The engine copies each choice to the trail, so a hang that it never reported can still be replayed. */
static void autopsy(hs_backend *backend, const hs_casualty *casualty, hs_trial_result *result) {
    if (!casualty->timed_out || !((native *)backend)->job->target->hang_is_violation)
        return;
    result->verdict = HS_VERDICT_VIOLATION;
    hs_text_copy(result->identity, sizeof result->identity, "hang");
    HS_APPEND(result->choices, casualty->ids, casualty->id_count * sizeof *casualty->ids / sizeof(hs_choice));
}

static void describe(hs_backend *backend, json_object *detail, json_object *facts) {
    const native *self = (native *)backend;
    hs_inputs_describe(self->job, self->program, detail, facts);
}

static void check_host(json_object *checks) {
    hs_error err;
    bool ok = hs_cpuid_init(&err) == 0;
    json_object *row = hs_push(checks, hs_new_object());
    hs_set_text(row, "name", "native engine");
    hs_set_bool(row, "ok", ok);
    hs_set_bool(row, "required", true);
    hs_set_text(row, "detail", ok ? "this CPU and kernel can run programs deterministically" : err.message);
    hs_set_text(row, "mend",
                ok ? NULL : "use a newer kernel, or have the hypervisor pass the host's CPU model through");
}

const hs_backend_ops hs_native_backend = {
    .name = "native",
    .step_noun = "preemption",
    .rules_version = HS_NATIVE_RULES_VERSION,
    .default_max_trials = 20000,
    .generation_trials = 2048,
    .has_baseline = true,
    .prepare = prepare,
    .free = free_native,
    .serve = serve,
    .plan = plan,
    .learn = learn,
    .knowledge = knowledge,
    .autopsy = autopsy,
    .describe = describe,
    .check_host = check_host,
};
