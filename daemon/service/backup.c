/* SPDX-License-Identifier: Apache-2.0 */
/* store.backup: sends a copy of the store as events, at the pace at which its caller reads them. */
#include "daemon/log/log.h"
#include "daemon/service/internal.h"

static void on_piece(void *context, json_object *piece, const hs_error *err) {
    hs_request *request = context;
    if (!hs_request_returned(request, err))
        return;
    /* A store's process that was replaced between two pieces has begun another copy. */
    if (hs_get_u64(piece, "offset", 0) != request->service->backup_bytes) {
        hs_error lost;
        (void)hs_error_say(&lost, -EIO, "the store's process ended during the backup; try again");
        hs_request_fail(request, &lost);
        return;
    }
    bool done = hs_get_bool(piece, "done");
    uint64_t size = (uint64_t)json_object_get_string_len(hs_get(piece, "bytes"));
    request->service->backup_bytes += size;
    json_object_object_del(piece, "done");
    if (size > 0)
        hs_request_event(request, "piece", piece);
    if (done) {
        hs_log(LOG_INFO, NULL, "sent a backup of the store");
        json_object *result = hs_new_object();
        hs_set_u64(result, "size", request->service->backup_bytes);
        hs_request_answer(request, result);
    } else if (!hs_request_is_congested(request)) {
        hs_backup_catch_up(request);
    }
}

void hs_backup_catch_up(hs_request *request) {
    hs_error err;
    if (!request->in_store && (hs_service_check_open(request->service, &err) < 0 ||
                               hs_request_ask(request, HS_STORE_READ_BACKUP, NULL, on_piece, &err) < 0))
        hs_request_fail(request, &err);
}

static void on_released(void *context, json_object *result, const hs_error *err) {
}

/* It fails only if the store is gone, and its copy with it. */
static void release_copy(hs_request *request) {
    hs_service *service = request->service;
    service->backup = NULL;
    (void)hs_service_ask(service, HS_STORE_END_BACKUP, NULL, on_released, NULL, &(hs_error){0});
}

int hs_backup_start(hs_request *request, hs_error *err) {
    if (request->service->backup)
        return hs_error_say(err, -EBUSY, "another backup is under way; try again when it has ended");
    request->service->backup = request;
    request->service->backup_bytes = 0;
    request->on_end = release_copy;
    return hs_request_ask(request, HS_STORE_READ_BACKUP, NULL, on_piece, err);
}
