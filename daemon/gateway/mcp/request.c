/* SPDX-License-Identifier: Apache-2.0 */
/* Gathers the replies to a text's requests, and sends them once the last has ended. */
#include "daemon/gateway/mcp/request.h"

#include "protocol/base/containers.h"

hs_mcp_job *hs_mcp_job_let_go(hs_mcp_job *job) {
    if (--job->holds > 0)
        return job;
    if (job->events && hs_value_length(job->replies) == 0)
        job->events->finish(job->context, 202, NULL);
    else if (job->events && job->is_batch)
        job->events->finish(job->context, 200, job->replies);
    else if (job->events)
        job->events->finish(job->context, job->status, json_object_array_get_idx(job->replies, 0));
    json_object_put(job->input);
    json_object_put(job->replies);
    free(job->session);
    free(job);
    return NULL;
}

static json_object *new_message(json_object *id) {
    json_object *message = hs_new_object();
    hs_set_text(message, "jsonrpc", "2.0");
    if (id)
        hs_set(message, "id", json_object_get(id));
    return message;
}

json_object *hs_mcp_new_refusal(json_object *id, json_object *error) {
    json_object *message = new_message(id);
    hs_set(message, "error", error);
    return message;
}

void hs_mcp_end_request(hs_mcp_request *request) {
    hs_mcp_job *job = request->job;
    hs_mcp_server *server = job->server;
    HS_REMOVE(server->requests, request);
    if (arrlenu(server->requests) == 0)
        arrfree(server->requests);
    free(request);
    (void)hs_mcp_job_let_go(job);
}

void hs_mcp_answer(hs_mcp_request *request, json_object *result) {
    hs_set(hs_push(request->job->replies, new_message(request->id)), "result", result);
    hs_mcp_end_request(request);
}

void hs_mcp_fail(hs_mcp_request *request, json_object *error) {
    if (hs_mcp_is_stateless(request->revision) &&
        json_object_get_int(hs_get(error, "code")) == HS_MCP_NO_METHOD)
        request->job->status = 404;
    hs_push(request->job->replies, hs_mcp_new_refusal(request->id, error));
    hs_mcp_end_request(request);
}

void hs_mcp_notify(const hs_mcp_request *request, const char *method, json_object *params) {
    HS_AUTO_VALUE json_object *message = new_message(NULL);
    hs_set_text(message, "method", method);
    hs_set(message, "params", params);
    request->job->events->notify(request->job->context, message);
}
