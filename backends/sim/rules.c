/* SPDX-License-Identifier: Apache-2.0 */
/* Gathers the rules from the target, the bundle and the request, and writes them back as facts. */
#include "backends/sim/rules.h"

#include "protocol/base/containers.h"
#include "protocol/base/text.h"
#include "protocol/bundle/bundle.h"

#define PARAM_PREFIX "model."
#define CHECK_FACT "check"

static void take_params(hs_sim_rules *rules, const hs_pair *pairs, const char *prefix) {
    HS_FOREACH(pair, pairs)
        if (hs_text_after(pair->name, prefix))
            hs_pairs_set(&rules->params, pair->name + strlen(prefix), pair->value);
}

/* The model checks each value against its own range, so a bundle can set nothing that a user could not. */
static void take_bundle(hs_sim_rules *rules, const char *text) {
    HS_CLEANUP(hs_bundle_freep) hs_bundle *bundle = NULL;
    hs_error ignored; /* the replay reports it */
    if (hs_bundle_parse(text, strlen(text), &bundle, &ignored) < 0)
        return;
    take_params(rules, bundle->params, PARAM_PREFIX);
    const char *words = hs_pairs_get(bundle->params, CHECK_FACT);
    rules->of_check = words;
    rules->deadlock = words && strstr(words, "deadlock");
    rules->symmetry = words && strstr(words, "symmetry");
}

void hs_sim_rules_init(hs_sim_rules *rules, const hs_job *job) {
    *rules = (hs_sim_rules){
        .of_check = job->mode == HS_JOB_CHECK,
        .deadlock = job->check.deadlock,
        .symmetry = job->check.symmetry,
    };
    take_params(rules, job->target->params, "");
    if (job->bundle)
        take_bundle(rules, job->bundle);
    if (job->is_control) /* a parameter may be the very fix */
        take_params(rules, job->target->params, "");
    take_params(rules, job->params, "");
}

void hs_sim_rules_done(hs_sim_rules *rules) {
    hs_pairs_free(HS_TAKE(rules->params));
}

void hs_sim_rules_describe(const hs_sim_rules *rules, json_object *facts) {
    HS_FOREACH(pair, rules->params) {
        HS_AUTO_FREE char *name = hs_format(PARAM_PREFIX "%s", pair->name);
        hs_set_text(facts, name, pair->value);
    }
    if (rules->of_check)
        hs_set_format(facts, CHECK_FACT, "properties%s%s", rules->deadlock ? ",deadlock" : "",
                      rules->symmetry ? ",symmetry" : "");
}
