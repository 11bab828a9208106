/* SPDX-License-Identifier: Apache-2.0 */
/* Looks among the tasks, and changes none. */
#include "daemon/service/task_internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

void hs_tasks_count(const hs_service *service, size_t *ret_running, size_t *ret_queued) {
    *ret_queued = 0;
    HS_FOREACH(task, service->tasks)
        *ret_queued += (*task)->job != NULL;
    *ret_running = arrlenu(service->tasks) - *ret_queued;
}

json_object *hs_tasks_running_runs(const hs_service *service) {
    json_object *runs = hs_new_array();
    HS_FOREACH(task, service->tasks)
        if ((*task)->sandbox && (*task)->run)
            hs_push(runs, json_object_get((*task)->run));
    return runs;
}

hs_task *hs_task_find(const hs_service *service, const char *id) {
    HS_FOREACH(task, service->tasks)
        if (hs_text_is(hs_task_run_id(*task), id))
            return *task;
    return NULL;
}

void hs_task_refresh(const hs_service *service, json_object *run) {
    const hs_task *task =
        hs_get(run, "finished_at") ? NULL : hs_task_find(service, hs_get_text(run, "id", NULL));
    if (task)
        hs_record_progress(run, task->progress);
}
