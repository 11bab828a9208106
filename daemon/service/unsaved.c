/* SPDX-License-Identifier: Apache-2.0 */
/* Runs whose end the store would not take, as on a full disk. Each is offered again before every read, so
 * that it stops showing as running as soon as there is room. */
#include "daemon/service/internal.h"
#include "protocol/base/containers.h"

typedef struct attempt {
    hs_service *service;
    json_object *args;
} attempt;

static void on_saved(void *context, json_object *result, const hs_error *err) {
    HS_AUTO_FREE attempt *tried = context;
    if (err)
        arrput(tried->service->unsaved, tried->args);
    else
        json_object_put(tried->args);
}

void hs_unsaved_add(hs_service *service, json_object *run) {
    json_object *args = hs_new_object();
    hs_set(args, "run", json_object_get(run));
    /* A write that was never answered may or may not have added it. */
    hs_set_bool(args, "only_update", true);
    arrput(service->unsaved, args);
    hs_unsaved_retry(service);
}

void hs_unsaved_retry(hs_service *service) {
    HS_AUTO_ARRAY json_object **waiting = HS_TAKE(service->unsaved);
    HS_FOREACH(args, waiting) {
        /* A gc that has already counted must not find more to remove. */
        json_object *run = hs_get(*args, "run");
        hs_set_u64(run, "finished_at", HS_MAX(hs_get_u64(run, "finished_at", 0), service->gc_cutoff));
        attempt *next = HS_NEW(attempt);
        *next = (attempt){service, *args};
        hs_error err;
        if (hs_store_submit(service->host.store, HS_STORE_SAVE_RUN, *args, on_saved, next, &err) < 0)
            on_saved(next, NULL, &err);
    }
}
