/* SPDX-License-Identifier: Apache-2.0 */
/* Answers calls from the store. */
#include "daemon/service/internal.h"

static json_object *copy_of(json_object *map, const char *key) {
    return json_object_get(hs_get(map, key));
}

static void gather_finding(json_object *record) {
    static const char *const keys[] = {"status", "checks", "environment_pinned"};
    if (!record)
        return;
    json_object *finding = hs_set(record, "finding", hs_new_object());
    for (size_t i = 0; i < HS_COUNT(keys); i++) {
        hs_set(finding, keys[i], copy_of(record, keys[i]));
        json_object_object_del(record, keys[i]);
    }
}

/* Adds what follows from the stored rows, and what is newer than they are. */
static void complete(const hs_service *service, json_object *found) {
    json_object *run = hs_get(found, "run"), *failure = hs_get(found, "failure");
    if (hs_get(run, "finished_at") && !hs_get(found, "outcome"))
        hs_set(found, "outcome", hs_record_bare_outcome("error", hs_get_text(run, "error", NULL)));
    hs_task_refresh(service, run);
    HS_VALUE_FOREACH(listed, hs_get(found, "runs"))
        hs_task_refresh(service, listed);
    gather_finding(hs_get(found, "record"));
    HS_VALUE_FOREACH(record, hs_get(found, "failures"))
        gather_finding(record);
    if (failure) {
        hs_set(found, "steps", copy_of(failure, "steps"));
        hs_set(found, "bundle", copy_of(failure, "bundle"));
    }
}

int hs_read_ask(hs_request *request, hs_store_op op, hs_store_done *done, hs_error *err) {
    json_object *params = request->params;
    hs_set_u64(params, "limit", hs_get_u64(params, "limit", HS_PAGE_ROWS_DEFAULT));
    /* A number may have come as text, which SQL would not compare as one. */
    for (const hs_param *param = hs_methods[request->method].params; param && param->name; param++)
        if (param->type == HS_PARAM_U64 && hs_get(params, param->name))
            hs_set_u64(params, param->name, hs_get_u64(params, param->name, 0));
    hs_unsaved_retry(request->service);
    return hs_request_ask(request, op, params, done, err);
}

bool hs_read_returned(hs_request *request, json_object *found, const hs_error *err) {
    if (!hs_request_returned(request, err))
        return false;
    complete(request->service, found);
    return true;
}

static void on_read(void *context, json_object *found, const hs_error *err) {
    hs_request *request = context;
    if (hs_read_returned(request, found, err))
        hs_request_answer(request, json_object_get(found) ?: hs_new_object());
}

int hs_read_stored(hs_request *request, hs_store_op op, hs_error *err) {
    return hs_read_ask(request, op, on_read, err);
}
