/* SPDX-License-Identifier: Apache-2.0 */
/* Writes and checks a bundle's params. Of all that a bundle says, only its epoch and its transport
 * are applied. */
#include "backends/process/hermit/params.h"

#include <time.h>

#include "backends/search/facts.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

static char *scheduler_text(const hs_target *target) {
    HS_AUTO_TEXTS char **flags = hs_hermit_scheduler(target);
    return hs_text_join(flags, " ");
}

/* Less the values of the variables that they set, which no bundle may hold. */
static char *arguments_text(const hs_target *target) {
    HS_AUTO_TEXTS char **words = NULL;
    for (size_t i = 0; i < arrlenu(target->hermit_args); i++) {
        const char *word = target->hermit_args[i], *value = strchr(hs_target_hermit_variable(target, i), '=');
        arrput(words, hs_strndup(word, value ? (size_t)(value - word) : strlen(word)));
    }
    return hs_text_join(words, " ");
}

static const char *param_or(const hs_bundle *bundle, const char *name, const char *fallback) {
    return hs_pairs_get(bundle->params, name) ?: fallback;
}

static int require(const hs_bundle *bundle, const char *name, const char *if_absent, const char *now,
                   hs_error *err) {
    const char *recorded = param_or(bundle, name, if_absent);
    if (hs_text_is(recorded, now))
        return 0;
    return hs_error_say(err, -EINVAL,
                        "the bundle was recorded with %s '%.300s', and would be replayed with '%.300s'", name,
                        recorded, now);
}

static int check_arguments(const hs_bundle *bundle, const hs_target *target, hs_error *err) {
    HS_AUTO_FREE char *in_full = hs_text_join(target->hermit_args, " "), *now = arguments_text(target);
    if (hs_text_is(hs_pairs_get(bundle->params, "hermit_args"), in_full))
        return 0;
    return require(bundle, "hermit_args", "", now, err);
}

static int check_seed(const hs_bundle *bundle, hs_error *err) {
    HS_AUTO_FREE char *seed = hs_format("%ju", (uintmax_t)bundle->seed);
    return require(bundle, "sched_seed", seed, seed, err);
}

static int read_transport(const hs_bundle *bundle, hs_transport *ret, hs_error *err) {
    for (hs_transport each = 0; each < HS_TRANSPORT_COUNT; each++) {
        if (hs_text_is(param_or(bundle, "events_transport", "stream"), hs_transport_name(each))) {
            *ret = each;
            return 0;
        }
    }
    return hs_error_say(err, -EBADMSG, "the bundle's param.events_transport is not stream, file or channel");
}

static void describe_property(json_object *property, json_object *facts) {
    if (!property)
        return;
    hs_set_format(facts, "property", "%.256s", hs_get_text(property, "id", ""));
    hs_set_format(facts, "property_kind", "%.32s", hs_get_text(property, "kind", ""));
    hs_set_format(facts, "property_reason", "%.32s", hs_get_text(property, "reason", ""));
}

int hs_hermit_params_check(const hs_bundle *bundle, const hs_target *target, hs_hermit_setting *setting,
                           hs_error *err) {
    HS_AUTO_FREE char *scheduler = scheduler_text(target);
    int r = require(bundle, "scheduler", "--sched-heuristic=random", scheduler, err)
                ?: check_arguments(bundle, target, err)
                ?: check_seed(bundle, err)
                ?: read_transport(bundle, &setting->transport, err);
    if (r < 0)
        return r;
    const char *epoch = param_or(bundle, "epoch", setting->epoch);
    if (!strptime(epoch, "%Y-%m-%dT%H:%M:%S", &(struct tm){0}))
        return hs_error_say(err, -EBADMSG, "the bundle's param.epoch is not a time like " HS_HERMIT_EPOCH);
    setting->epoch = epoch;
    return 0;
}

void hs_hermit_params_describe(const hs_target *target, hs_hermit_setting setting, json_object *detail,
                               json_object *facts) {
    static const char *const of_trial[] = {"sched_seed", "output_hash", "schedule_fingerprint"};
    for (size_t i = 0; i < HS_COUNT(of_trial); i++)
        if (hs_get_text(detail, of_trial[i], NULL))
            hs_set_format(facts, of_trial[i], "%.32s", hs_get_text(detail, of_trial[i], ""));
    hs_set_format(facts, "failure_kind", "%.32s", hs_get_text(detail, "failure_kind", "violation"));
    describe_property(hs_get(detail, "property"), facts);

    HS_AUTO_FREE char *scheduler = scheduler_text(target), *arguments = arguments_text(target);
    hs_set_text(facts, "epoch", setting.epoch);
    hs_set_text(facts, "heuristic", target->heuristic);
    hs_set_text(facts, "scheduler", scheduler);
    hs_set_text(facts, "hermit_args", arguments);
    hs_set_text(facts, "hang_is_violation", target->hang_is_violation ? "true" : "false");
    hs_set_text(facts, "events_transport", hs_transport_name(setting.transport));
    hs_set_text(facts, "output_hash_scheme", "2");
    hs_set_text(facts, "env.base_env", hs_target_hermit_flag(target, "--base-env") ?: "default");
    hs_set_text(facts, "env.guest.passed", hs_target_hermit_passes_env(target) ? "hairspring-1" : "none");
}

void hs_hermit_params_imitate(const hs_bundle *bundle, const hs_job *job, const char *program,
                              json_object *facts) {
    HS_AUTO_FREE char *resolved = realpath(program, NULL), *cwd = hs_job_cwd(job);
    HS_AUTO_ARRAY char *words = NULL;
    HS_FOREACH(word, job->target->command) {
        const char *text = word == job->target->command ? resolved ?: program : *word;
        HS_APPEND(words, text, strlen(text) + 1);
    }
    hs_facts_set_digest(facts, "target.command.sha256", words, arrlenu(words));
    hs_facts_set_digest(facts, "target.cwd.sha256", cwd, strlen(cwd));
    const char *names = hs_get_text(facts, "env.guest.names", "");
    hs_facts_set_digest(facts, "env.guest.names.sha256", names, strlen(names));

    /* One only lists the others, and the sandbox hides the other. */
    hs_set_text(facts, "env.fields", param_or(bundle, "env.fields", ""));
    hs_set_text(facts, "host.container", param_or(bundle, "host.container", ""));
}

/* A trial that timed out has no output hash to compare. */
bool hs_hermit_params_match(const hs_bundle *bundle, json_object *detail) {
    const char *kind = hs_get_text(detail, "failure_kind", "violation");
    const char *hash = hs_get_text(detail, "output_hash", NULL);
    if (!hs_text_is(param_or(bundle, "failure_kind", kind), kind))
        return false;
    const char *property = hs_pairs_get(bundle->params, "property");
    if (property && !hs_text_is(property, hs_get_text(hs_get(detail, "property"), "id", NULL)))
        return false;
    if (!hash)
        return hs_text_is(hs_pairs_get(bundle->params, "hang_is_violation"), "true");
    return hs_text_is(param_or(bundle, "output_hash", hash), hash);
}
