/* SPDX-License-Identifier: Apache-2.0 */
/* Stops the service: for good, or for another daemon to take its runs over. */
#include "daemon/log/log.h"
#include "daemon/service/internal.h"
#include "protocol/base/containers.h"

void hs_service_stop(hs_service *service, const char *reason) {
    if (service->stopping)
        return;
    service->stopping = true;
    hs_log(LOG_INFO, NULL, "stopping: %s", reason);
    ev_periodic_stop(service->host.loop, &service->idle_timer);
    service->host.events->stopping(service->host.context);
    /* From the end, since a task may leave the array as it is cancelled. */
    for (size_t i = arrlenu(service->tasks); i-- > 0;)
        if (service->restarting)
            hs_task_put_off(service->tasks[i]);
        else
            hs_task_cancel(service->tasks[i], reason);
    hs_service_changed(service);
}

void hs_service_restart(hs_service *service, const char *reason) {
    service->restarting |= !service->stopping;
    hs_service_stop(service, reason);
}
