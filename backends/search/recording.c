/* SPDX-License-Identifier: Apache-2.0 */
/* Reads a bundle's params, and compares them with the present. */
#include "backends/search/recording.h"

#include "backends/search/failure.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

/* Leaves *number alone if the bundle has no such param. */
static int read_number(const hs_bundle *bundle, const char *name, int base, uint64_t *number, hs_error *err) {
    const char *text = hs_pairs_get(bundle->params, name);
    if (text && hs_text_to_u64(text, base, number) < 0)
        return hs_error_say(err, -EBADMSG, "the bundle's param.%s is not a number", name);
    return 0;
}

int hs_recording_load(hs_recording *recording, const hs_run *run, const char *text, hs_error *err) {
    int r = hs_bundle_parse(text, strlen(text), &recording->bundle, err);
    if (r < 0)
        return r;
    const hs_bundle *bundle = recording->bundle;
    if (arrlenu(bundle->path) > HS_CHOICES_MAX)
        return hs_error_say(err, -EBADMSG, "the bundle has more than %d choices", HS_CHOICES_MAX);

    recording->identity = hs_pairs_get(bundle->params, HS_PARAM_IDENTITY);
    recording->rules_version = run->backend->ops->rules_version;
    recording->request = (hs_trial_request){
        .index = 1,
        .seed = bundle->seed,
        .data_seed = bundle->seed,
        .steering = HS_STEER_CHOICES,
        .flags = HS_TRIAL_COLD | HS_TRIAL_EXPLAIN,
        .choices = bundle->path,
        .choice_count = arrlenu(bundle->path),
        .identity = recording->identity,
    };
    return read_number(bundle, HS_PARAM_DATA_SEED, 10, &recording->request.data_seed, err)
 ?: read_number(bundle, HS_PARAM_START, 10, &recording->request.start, err)
               ?: read_number(bundle, HS_PARAM_RULES, 10, &recording->rules_version, err)
               ?: read_number(bundle, HS_PARAM_TRACE_HASH, 16, &recording->trace_hash, err);
}

void hs_recording_done(hs_recording *recording) {
    hs_bundle_free(HS_TAKE(recording->bundle));
}

/* Choices counted by other rules fit the program no better than they would after an edit. */
hs_changes hs_recording_changes(const hs_recording *recording, hs_run *run, json_object *detail) {
    HS_AUTO_VALUE json_object *facts = hs_facts_gather(run, detail);
    hs_changes changes = hs_facts_compare(facts, recording->bundle);
    if (recording->rules_version != run->backend->ops->rules_version) {
        hs_push(changes.sentences,
                hs_new_text("the bundle's choices were counted by another version's rules"));
        changes.program = true;
    }
    return changes;
}

bool hs_recording_recurs(const hs_recording *recording, hs_backend *backend, const hs_trial_result *result) {
    if (recording->identity)
        return hs_trial_fails_as(result, recording->identity);
    return result->verdict == HS_VERDICT_VIOLATION &&
           (!backend->ops->recognizes || backend->ops->recognizes(backend, result));
}
