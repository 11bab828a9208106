/* SPDX-License-Identifier: Apache-2.0 */
/* The service's own life: it is made, reloaded and freed. */
#include "daemon/log/log.h"
#include "daemon/service/internal.h"
#include "protocol/base/containers.h"

static void on_idle(struct ev_loop *loop, ev_periodic *timer, int events) {
    hs_service_stop(timer->data, "the daemon was idle");
}

hs_service *hs_service_new(const hs_service_options *options, hs_settings *settings) {
    hs_service *service = HS_NEW(hs_service);
    *service = (hs_service){.host = *options, .settings = settings, .ended = hs_new_object()};
    service->variables = hs_new_object();
    service->programs = options->is_replaceable ? hs_upgrade_mark_programs() : NULL;
    hs_store_listen(options->store, hs_peers_hear, service);
    ev_init(&service->idle_timer, on_idle);
    service->idle_timer.data = service;
    hs_service_arm_idle_timer(service);
    return service;
}

void hs_service_begin(hs_service *service) {
    hs_retention_apply(service);
}

void hs_service_free(hs_service *service) {
    if (!service)
        return;
    HS_ASSERT(service->sessions == 0 && arrlenu(service->tasks) == 0);
    ev_periodic_stop(service->host.loop, &service->idle_timer);
    ev_periodic_stop(service->host.loop, &service->retention_timer);
    ev_timer_stop(service->host.loop, &service->shortage_timer);
    json_object_put(service->variables);
    free(service->programs);
    hs_settings_free(service->settings);
    HS_FOREACH(args, service->unsaved)
        json_object_put(*args);
    arrfree(service->unsaved);
    arrfree(service->tasks);
    arrfree(service->postings);
    arrfree(service->seekers.requests);
    json_object_put(service->ended);
    free(service->project_stamp);
    free(service->project_fault);
    free(service);
}

const hs_settings *hs_service_settings(const hs_service *service) {
    return service->settings;
}

int hs_service_reload(hs_service *service, hs_error *err) {
    const hs_service_options *host = &service->host;
    if (hs_service_check_open(service, err) < 0)
        return err->code;
    host->events->reloading(host->context);
    hs_settings *settings = NULL;
    int r = hs_settings_load(host->source, &settings, err);
    if (r < 0) {
        hs_error_prepend(err, "the old configuration stays");
        r = err->code = -EINVAL;
        hs_log(LOG_ERR, NULL, "%s", err->message);
    } else {
        hs_settings_free(service->settings);
        service->settings = settings;
        hs_supervisor_refuse_reduced(host->supervisor, settings->require_full_sandbox);
        hs_log(LOG_INFO, NULL, "reloaded %s", host->source->path);
        hs_retention_apply(service);
        hs_tasks_schedule(service);
    }
    host->events->reloaded(host->context);
    return r;
}
