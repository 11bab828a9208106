/* SPDX-License-Identifier: Apache-2.0 */
/* A check of histories as a job. Its target is a sim target that names the model, so that the limits, the
 * view and the compiler treat it as they do any other. */
#include "daemon/service/internal.h"
#include "protocol/base/containers.h"
#include "protocol/job/history.h"

int hs_histories_choose_target(json_object *params, json_object *job, hs_error *err) {
    json_object *definition = hs_get(params, "definition");
    if (!definition == !hs_get(params, "model") || (definition && !hs_get(params, "project")))
        return hs_error_say(err, -EINVAL, "give 'model', or 'definition' and 'project'");
    if (definition) {
        hs_set(job, "target", json_object_get(definition));
        return 0;
    }
    json_object_object_del(job, "project"); /* a built-in model has no use for the session's */
    json_object *target = hs_set(job, "target", hs_new_object());
    hs_set_text(target, "name", "history");
    hs_set_text(target, "kind", "sim");
    hs_set_text(target, "sim", hs_get_text(params, "model", ""));
    return 0;
}

static json_object *new_rules(const char *model, json_object *params) {
    json_object *rules = hs_new_object();
    hs_set_text(rules, "model", model);
    static const char *const passed_on[] = {"consistency", "independent", "initial"};
    for (size_t i = 0; i < HS_COUNT(passed_on); i++)
        hs_set(rules, passed_on[i], json_object_get(hs_get(params, passed_on[i])));
    hs_set_bool(rules, "explain", !hs_get(params, "explain") || hs_get_bool(params, "explain"));
    hs_set_u64(rules, "max_steps", hs_get_u64(hs_get(params, "budget"), "max_steps", 0));
    return rules;
}

int hs_histories_complete_job(json_object *params, hs_job *job, hs_error *err) {
    if (job->target->kind != HS_TARGET_SIM)
        return hs_error_say(err, -EINVAL, "'definition' must be of the kind sim, with the model as 'sim'");
    if (hs_history_model_check(job->target->sim, err) < 0)
        return err->code;
    HS_VALUE_FOREACH(history, hs_get(params, "histories")) {
        const char *path = hs_get_text(history, "path", NULL);
        if (!path == !hs_get(history, "bytes") || (path && path[0] != '/'))
            return hs_error_say(err, -EINVAL, "each of 'histories' has either 'bytes' or an absolute 'path'");
        if (path)
            arrput(job->target->paths, hs_strdup(path));
    }
    job->histories = json_object_get(hs_get(params, "histories"));
    job->history_rules = new_rules(job->target->sim, params);
    return 0;
}
