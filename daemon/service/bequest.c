/* SPDX-License-Identifier: Apache-2.0 */
/* What a daemon that restarts leaves of a run, for handover.c to take up in the next. */
#include "daemon/service/internal.h"
#include "protocol/base/clock.h"

enum {
    CLIENT_AWAITED_MS = 120000
};

const char *hs_bequest_heir(const hs_service *service) {
    return service->host.source->project_file ?: service->host.source->path;
}

json_object *hs_bequest_variables_of(const hs_target *target) {
    HS_AUTO_VALUE json_object *value = hs_target_to_value(target, true);
    return json_object_get(hs_get(value, "env"));
}

hs_bequest hs_bequest_new(const hs_request *request, const hs_job *job, json_object *warnings) {
    bool is_configured = hs_request_names_target(request);
    hs_bequest bequest = {hs_new_object(), is_configured ? NULL : hs_bequest_variables_of(job->target)};
    hs_set_bool(bequest.note, "is_configured", is_configured);
    hs_set(bequest.note, "warnings", json_object_get(warnings));
    return bequest;
}

json_object *hs_bequest_leave(hs_service *service, json_object *run, const hs_bequest *bequest) {
    hs_record_requeue(run);
    json_object *args = hs_new_object();
    hs_set(args, "run", json_object_get(run));
    hs_set_text(args, "heir", bequest->note ? hs_bequest_heir(service) : HS_HEIR_CLIENT);
    hs_set(args, "note", json_object_get(bequest->note));
    if (!bequest->note)
        hs_set_u64(args, "awaited_until", hs_clock_epoch_ms() + CLIENT_AWAITED_MS);
    if (bequest->variables)
        hs_set(service->variables, hs_get_text(run, "id", ""), json_object_get(bequest->variables));
    return args;
}

json_object *hs_service_variables(const hs_service *service) {
    return service->variables;
}
