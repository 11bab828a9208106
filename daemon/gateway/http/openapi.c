/* SPDX-License-Identifier: Apache-2.0 */
/* The OpenAPI document, which follows from the routes and their views. */
#include "config.h"
#include "daemon/gateway/http/exchange.h"
#include "daemon/gateway/http/internal.h"
#include "daemon/gateway/http/routes.h"
#include "daemon/gateway/views/all.h"
#include "protocol/base/containers.h"
#include "protocol/base/json_text.h"
#include "protocol/base/text.h"

static const char outline[] =
    "{'openapi': '3.1.0', 'paths': {}, 'servers': [{'url': '/api'}], 'security': [{'token': []}],"
    " 'info': {'title': 'Hairspring', 'version': '" HS_VERSION "',"
    "  'description': 'Roles nest: read < run < admin. A server with no tokens asks for none.'},"
    " 'components': {"
    "  'securitySchemes': {'token': {'type': 'http', 'scheme': 'bearer'}},"
    "  'responses': {'Error': {'description': 'Why the request was refused',"
    "   'content': {'application/json': {'schema': {'type': 'object', 'required': ['error', 'code'],"
    "    'properties': {'error': {'type': 'string'}, 'code': {'type': 'string'}}}}}}}}}";

static json_object *add_map(json_object *to, const char *key) {
    return hs_get(to, key) ?: hs_set(to, key, hs_new_object());
}

static void add_parameter(json_object *operation, const hs_param *param, const char *place) {
    json_object *parameter = hs_push(hs_get(operation, "parameters"), hs_new_object());
    hs_set_text(parameter, "name", param->name);
    hs_set_text(parameter, "in", place);
    hs_set_text(parameter, "description", param->description);
    hs_set_bool(parameter, "required", param->required);
    json_object_object_del(hs_set(parameter, "schema", hs_param_schema(param)), "description");
}

/* Takes schema. */
static void add_content(json_object *to, const char *type, json_object *schema) {
    hs_set(add_map(add_map(to, "content"), type), "schema", schema);
}

static void add_request(json_object *operation, const hs_route *route) {
    static const hs_param last_seen = {"Last-Event-ID", HS_PARAM_U64, "In place of after", .max = INT64_MAX};
    HS_AUTO_ARRAY hs_param *in_body = NULL;
    hs_set(operation, "parameters", hs_new_array());
    for (const hs_param *param = route->view->params; param && param->name; param++) {
        if (hs_route_has_in_path(route, param->name))
            add_parameter(operation, param, "path");
        else if (hs_text_is(route->method, "GET"))
            add_parameter(operation, param, "query");
        else
            arrput(in_body, *param);
    }
    if (route->form == HS_ROUTE_EVENTS)
        add_parameter(operation, &last_seen, "header");
    if (!in_body)
        return;
    arrput(in_body, (hs_param){0});
    json_object *body = add_map(operation, "requestBody"), *schema = hs_params_schema(in_body);
    hs_set_bool(body, "required", hs_get(schema, "required"));
    add_content(body, "application/json", schema);
}

static void add_responses(json_object *operation, const hs_route *route) {
    json_object *responses = add_map(operation, "responses");
    HS_AUTO_FREE char *status = hs_format("%u", route->status);
    json_object *success = add_map(responses, status);
    hs_set_text(success, "description", MHD_get_reason_phrase_for(route->status));
    if (route->form == HS_ROUTE_TEXT)
        add_content(success, "text/plain", json_tokener_parse("{'type': 'string'}"));
    else if (route->form == HS_ROUTE_EVENTS)
        add_map(add_map(success, "content"), "text/event-stream");
    else
        add_content(success, "application/json", hs_view_reply_schema(route->view));
    if (route->form == HS_ROUTE_LIST)
        add_map(add_map(success, "content"), "application/x-ndjson");
    if (route->view == &hs_view_lease_job)
        hs_set_text(add_map(responses, "204"), "description", "There is no job");
    hs_set_text(add_map(responses, "4XX"), "$ref", "#/components/responses/Error");
    hs_set_text(add_map(responses, "5XX"), "$ref", "#/components/responses/Error");
}

static char *document_text(void) {
    HS_AUTO_VALUE json_object *document = json_tokener_parse(outline);
    for (const hs_route *route = hs_routes; route->method; route++) {
        json_object *path = add_map(hs_get(document, "paths"), route->path);
        json_object *operation = add_map(path, hs_text_is(route->method, "GET") ? "get" : "post");
        hs_set_text(operation, "operationId", route->view->name);
        hs_set_text(operation, "summary", route->view->description);
        hs_set_text(operation, "x-role", hs_role_name(route->view->role));
        if (route->view->role == HS_ROLE_NONE)
            hs_set(operation, "security", hs_new_array());
        add_request(operation, route);
        add_responses(operation, route);
    }
    return hs_json_text(document, false);
}

void hs_openapi_serve(hs_exchange *exchange) {
    hs_http *http = exchange->http;
    if (!hs_exchange_require_get(exchange))
        return;
    http->openapi = http->openapi ?: document_text();
    hs_exchange_reply(exchange, 200, "application/json", http->openapi, strlen(http->openapi));
}
