/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps track of what the service has under way, and so knows when it is idle and when it has stopped. */
#include "daemon/service/internal.h"
#include "protocol/base/containers.h"

/* When there is nothing to wait for, the timer is set this far ahead. It is a periodic because libev,
 * unless it has had one, wakes every minute to see whether the clock has jumped. */
static const ev_tstamp NEVER_SECS = 1e9;

int hs_service_check_open(const hs_service *service, hs_error *err) {
    if (service->restarting)
        return hs_error_say(err, -ERESTART, "the daemon is restarting");
    return service->stopping ? hs_error_say(err, -ESHUTDOWN, "the daemon is stopping") : 0;
}

void hs_service_arm_idle_timer(hs_service *service) {
    struct ev_loop *loop = service->host.loop;
    ev_tstamp wait_secs = NEVER_SECS;
    if (service->sessions == 0 && arrlenu(service->tasks) == 0) {
        if (service->exit_once_idle)
            wait_secs = 0;
        else if (service->settings->idle_exit_secs > 0)
            wait_secs = (ev_tstamp)service->settings->idle_exit_secs;
    }
    ev_periodic_set(&service->idle_timer, ev_time() + wait_secs, 0, NULL);
    ev_periodic_again(loop, &service->idle_timer);
}

void hs_service_changed(hs_service *service) {
    const hs_service_options *host = &service->host;
    if (service->stopping) {
        if (arrlenu(service->tasks) == 0 && service->errands == 0)
            host->events->stopped(host->context);
        return;
    }
    size_t running, queued;
    hs_tasks_count(service, &running, &queued);
    host->events->load(host->context, running, queued);
    hs_service_arm_idle_timer(service);
}

typedef struct errand {
    hs_service *service;
    hs_store_done *done;
    void *context;
} errand;

static void on_errand_done(void *context, json_object *result, const hs_error *err) {
    HS_AUTO_FREE errand *asked = context;
    asked->done(asked->context, result, err);
    asked->service->errands--;
    if (asked->service->stopping)
        hs_service_changed(asked->service);
}

int hs_service_ask(hs_service *service, hs_store_op op, json_object *args, hs_store_done *done, void *context,
                   hs_error *err) {
    errand *asked = HS_NEW(errand);
    *asked = (errand){service, done, context};
    int r = hs_store_submit(service->host.store, op, args, on_errand_done, asked, err);
    if (r < 0)
        free(asked);
    else
        service->errands++;
    return r;
}
