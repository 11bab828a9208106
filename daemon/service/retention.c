/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps the store within the configured age and size. A pass is made at the start, at a reload, when a run
 * ends, and when the oldest run that may go comes of age; nothing else wakes the daemon. */
#include <inttypes.h>

#include "daemon/log/log.h"
#include "daemon/service/internal.h"
#include "protocol/base/clock.h"
#include "protocol/base/text.h"

enum {
    DAY_MS = 86400000,
    /* After a pass that removed some, or else each run of a busy day would wake the daemon in its turn. */
    REST_MS = 3600000,
};

static void on_due(struct ev_loop *loop, ev_periodic *timer, int events) {
    hs_retention_apply(timer->data);
}

static void await_next(hs_service *service, json_object *result) {
    uint64_t days = service->settings->retention.max_age_days;
    if (days == 0 || !hs_get(result, "next_finished_at"))
        return;
    uint64_t due_ms = hs_get_u64(result, "next_finished_at", 0) + days * DAY_MS + 1;
    due_ms = HS_MAX(due_ms, hs_clock_epoch_ms() + (service->removed > 0 ? REST_MS : 0));
    ev_periodic_init(&service->retention_timer, on_due, (ev_tstamp)due_ms / 1000, 0, NULL);
    service->retention_timer.data = service;
    ev_periodic_start(service->host.loop, &service->retention_timer);
}

static void report(hs_service *service, uint64_t store_bytes) {
    const hs_retention *rules = &service->settings->retention;
    if (service->removed > 0)
        hs_log(LOG_INFO, NULL, "retention removed %" PRIu64 " run%s; the store has %" PRIu64 " bytes",
               service->removed, hs_plural(service->removed), store_bytes);
    bool is_oversize = rules->max_size > 0 && store_bytes > rules->max_size;
    if (is_oversize && !service->is_oversize)
        hs_log(LOG_WARNING, NULL,
               "the store has %" PRIu64
               " bytes, over retention.max_size, but the rest must stay: the last run to "
               "end, those under way%s",
               store_bytes,
               rules->keep_failures ? ", and by retention.keep_failures those with failures" : "");
    service->is_oversize = is_oversize;
}

static void on_removed(void *context, json_object *result, const hs_error *err) {
    hs_service *service = context;
    service->is_removing = false;
    service->removed += hs_get_u64(result, "runs", 0);
    if (!err && (hs_get_bool(result, "more") || service->must_remove_again)) {
        hs_retention_apply(service);
        return;
    }
    if (!err) {
        report(service, hs_get_u64(result, "store_bytes", 0));
        await_next(service, result);
    } else {
        hs_log(LOG_ERR, NULL, "retention: %s", err->message);
    }
    service->removed = 0;
}

void hs_retention_apply(hs_service *service) {
    const hs_retention *rules = &service->settings->retention;
    ev_periodic_stop(service->host.loop, &service->retention_timer);
    service->must_remove_again = service->is_removing;
    if (service->is_removing || service->stopping || (rules->max_age_days == 0 && rules->max_size == 0))
        return;

    HS_AUTO_VALUE json_object *args = hs_new_object();
    uint64_t now_ms = hs_clock_epoch_ms(), age_ms = rules->max_age_days * DAY_MS;
    hs_set_u64(args, "before", age_ms > 0 && age_ms < now_ms ? now_ms - age_ms : 0);
    hs_set_text(args, "states", rules->keep_failures ? HS_GC_STATES_DEFAULT : HS_GC_STATES_DEFAULT ",failed");
    if (rules->max_size > 0)
        hs_set_u64(args, "max_bytes", rules->max_size);
    service->is_removing = true;
    hs_error err;
    if (hs_service_ask(service, HS_STORE_REMOVE_RUNS, args, on_removed, service, &err) < 0)
        on_removed(service, NULL, &err);
}
