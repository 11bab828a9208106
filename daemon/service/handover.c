/* SPDX-License-Identifier: Apache-2.0 */
/* Runs that outlive their daemon. One that restarts leaves each unfinished run in the store, as queued, and
 * the next runs it from the start under the same id. The store never holds a variable's value, so:
 *
 *   a run whose client waits        that client makes its call again, with `resume`
 *   detached, of a target by name   the stored job, with the values in the new daemon's configuration
 *   detached, of a definition       the stored job, with the values that hs_service_variables carried over */
#include "daemon/log/log.h"
#include "daemon/service/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

typedef struct ending {
    hs_service *service;
    json_object *run;
} ending;

static void on_ended(void *context, json_object *result, const hs_error *err) {
    HS_AUTO_FREE ending *ended = context;
    if (err) {
        hs_log(LOG_ERR, hs_get_text(ended->run, "id", NULL), "%s", err->message);
        hs_unsaved_add(ended->service, ended->run);
    }
    json_object_put(ended->run);
}

/* For one that was taken, and is not going to run. */
static void end_run(hs_service *service, json_object *run, const char *state, const char *why) {
    HS_AUTO_VALUE json_object *args = hs_new_object();
    hs_set(args, "run", json_object_get(run));
    json_object *outcome = hs_set(args, "outcome",
                                  hs_text_is(state, "cancelled") ? hs_record_bare_outcome(state, NULL)
                                                                 : hs_record_bare_outcome("error", why));
    hs_record_finish(run, outcome);
    hs_set_text(run, "state", state);
    hs_set_text(run, "error", why);
    hs_log(LOG_NOTICE, hs_get_text(run, "id", NULL), "%s", why);
    ending *ended = HS_NEW(ending);
    *ended = (ending){service, json_object_get(run)};
    hs_error err;
    if (hs_service_ask(service, HS_STORE_SAVE_RUN, args, on_ended, ended, &err) < 0)
        on_ended(ended, NULL, &err);
}

static json_object *configured_variables(const hs_service *service, json_object *run) {
    const hs_served_target *served = hs_settings_target(service->settings, hs_get_text(run, "target", ""));
    return served && hs_text_is(served->project, hs_get_text(run, "project", NULL))
               ? hs_bequest_variables_of(served->target)
               : NULL;
}

static int restore_job(json_object *run, json_object *variables, hs_job **ret, hs_error *err) {
    HS_AUTO_VALUE json_object *value = json_tokener_parse(hs_get_text(run, "config_json", ""));
    json_object *target = hs_get_object(value, "target");
    if (!target)
        return hs_error_say(err, -EINVAL, "its stored job has no target");
    json_object *env = hs_set(target, "env", hs_new_object());
    HS_VALUE_FOREACH(item, hs_get(target, "env_names")) {
        const char *name = hs_value_text(item) ?: "";
        if (!hs_set(env, name, json_object_get(hs_get(variables, name))))
            return hs_error_say(err, -ENOENT, "it needs the value of %s, which is never stored", name);
    }
    json_object_object_del(target, "env_names");
    return hs_job_from_value(value, ret, err);
}

static void inherit(hs_service *service, json_object *run) {
    const char *id = hs_get_text(run, "id", "");
    json_object *note = hs_get(run, "note");
    HS_AUTO_VALUE json_object *carried = json_object_get(hs_get(service->variables, id));
    HS_AUTO_VALUE json_object *configured =
        hs_get_bool(note, "is_configured") ? configured_variables(service, run) : NULL;
    json_object_object_del(service->variables, id);
    hs_job *job = NULL;
    hs_error err;
    if (restore_job(run, carried ?: configured, &job, &err) < 0) {
        hs_error_prepend(&err, "interrupted: the daemon was restarted, and could not queue the run again");
        end_run(service, run, "interrupted", err.message);
        return;
    }
    hs_log(LOG_INFO, id, "taken over from the last daemon");
    hs_task_inherit(service, job, run, (hs_bequest){json_object_get(note), HS_TAKE(carried)});
}

static void take_more(hs_service *service);

static void on_taken(void *context, json_object *result, const hs_error *err) {
    hs_service *service = context;
    HS_VALUE_FOREACH(run, hs_get(result, "runs"))
        inherit(service, run);
    if (service->stopping)
        return;
    if (hs_value_length(hs_get(result, "runs")) > 0) {
        take_more(service);
        return;
    }
    if (err) {
        hs_log(LOG_ERR, NULL, "any runs that the last daemon left wait for the next start: %s", err->message);
    } else {
        json_object_put(service->variables);
        service->variables = hs_new_object();
    }
    service->is_taking_over = false;
    hs_tasks_schedule(service);
}

static void take_more(hs_service *service) {
    HS_AUTO_VALUE json_object *args = hs_new_object();
    hs_set_text(args, "heir", hs_bequest_heir(service));
    service->is_taking_over = true;
    hs_error err;
    if (hs_service_ask(service, HS_STORE_TAKE_RUNS, args, on_taken, service, &err) < 0)
        on_taken(service, NULL, &err);
}

void hs_service_take_over(hs_service *service, json_object *variables) {
    if (json_object_is_type(variables, json_type_object)) {
        json_object_object_foreach(variables, id, values)
            hs_set(service->variables, id, json_object_get(values));
    }
    json_object_put(variables);
    if (!service->stopping)
        take_more(service);
}

static json_object *only_run(json_object *result) {
    json_object *runs = hs_get(result, "runs");
    return hs_value_length(runs) > 0 ? json_object_array_get_idx(runs, 0) : NULL;
}

static int submit_again(hs_request *request, json_object *run, hs_error *err) {
    json_object *params = request->params;
    if (!run)
        return hs_error_say(err, -ENOENT, "%.80s cannot be resumed: it was cancelled, or has waited too long",
                            hs_get_text(params, "resume", ""));
    request->kept = json_object_get(run);
    hs_set_u64(params, "seed", hs_get_u64(params, "seed", hs_get_u64(run, "seed", 0)));
    int r = hs_task_submit(request, hs_job_mode_of_run(params), err);
    if (r < 0)
        end_run(request->service, run, "error", err->message);
    return r;
}

static void on_taken_to_resume(void *context, json_object *result, const hs_error *failure) {
    hs_request *request = context;
    json_object *run = only_run(result);
    if (run && !request->session)
        end_run(request->service, run, "cancelled", "its client went away");
    hs_error err;
    if (hs_request_returned(request, failure) && submit_again(request, run, &err) < 0)
        hs_request_fail(request, &err);
}

static int take_one(hs_request *request, const char *key, const char *heir, hs_store_done *done,
                    hs_error *err) {
    HS_AUTO_VALUE json_object *args = hs_new_object();
    hs_set_text(args, "id", hs_get_text(request->params, key, ""));
    hs_set_text(args, "heir", heir);
    return hs_request_ask(request, HS_STORE_TAKE_RUNS, args, done, err);
}

int hs_handover_resume(hs_request *request, hs_error *err) {
    if (hs_get_bool(request->params, "detach"))
        return hs_error_say(err, -EINVAL, "'resume' does not go with 'detach'");
    return take_one(request, "resume", HS_HEIR_CLIENT, on_taken_to_resume, err);
}

int hs_handover_take_to_cancel(hs_request *request, hs_store_done *done, hs_error *err) {
    return take_one(request, "id", NULL, done, err);
}

json_object *hs_handover_cancel(hs_service *service, json_object *taken) {
    json_object *run = only_run(taken);
    if (run)
        end_run(service, run, "cancelled", "a client cancelled it");
    return run;
}
