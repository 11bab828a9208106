/* SPDX-License-Identifier: Apache-2.0 */
/* Finds the route of a call, and answers those for health and metadata. */
#include <arpa/inet.h>

#include "backends/dapr/sidecar.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

static int get_health(hs_dapr_sidecar *sidecar, hs_dapr_call *call, const char *name, const char *rest) {
    const char *wanted = hs_dapr_query(call, "appid");
    if (!*name && wanted && !hs_text_is(wanted, hs_dapr_app_id(&sidecar->scenario)))
        return hs_dapr_refuse(call, 500, "ERR_HEALTH_APPID_NOT_MATCH", "dapr app-id does not match");
    return 0;
}

static void add_component(json_object *components, const char *name, const char *type) {
    HS_VALUE_FOREACH(known, components)
        if (hs_text_is(hs_get_text(known, "name", ""), name) &&
            hs_text_is(hs_get_text(known, "type", ""), type))
            return;
    json_object *component = hs_push(components, hs_new_object());
    hs_set_text(component, "name", name);
    hs_set_text(component, "type", type);
    hs_set_text(component, "version", "v1");
}

static int get_metadata(hs_dapr_sidecar *sidecar, hs_dapr_call *call, const char *name, const char *rest) {
    HS_AUTO_VALUE json_object *body = hs_new_object();
    hs_set_text(body, "id", hs_dapr_app_id(&sidecar->scenario));
    hs_set_text(body, "runtimeVersion", "edge"); /* as any Dapr that is not a release */
    hs_set(body, "extended", json_object_get(sidecar->attributes));
    if (hs_value_length(sidecar->broker.subscriptions) > 0)
        hs_set(body, "subscriptions", json_object_get(sidecar->broker.subscriptions));

    json_object *components = hs_set(body, "components", hs_new_array());
    for (size_t i = 0; i < shlenu(sidecar->stores.all); i++)
        add_component(components, sidecar->stores.all[i].key, "state.in-memory");
    HS_FOREACH(publication, sidecar->scenario.publications)
        add_component(components, publication->pubsub, "pubsub.in-memory");
    HS_VALUE_FOREACH(subscription, sidecar->broker.subscriptions)
        add_component(components, hs_get_text(subscription, "pubsubname", ""), "pubsub.in-memory");

    json_object *connection = hs_set(body, "appConnectionProperties", hs_new_object());
    hs_set_u64(connection, "port", sidecar->app_port);
    hs_set_text(connection, "protocol", "http");
    hs_set_text(connection, "channelAddress", "127.0.0.1");
    hs_dapr_reply(call, 200, body);
    return 0;
}

static int put_metadata(hs_dapr_sidecar *sidecar, hs_dapr_call *call, const char *name, const char *rest) {
    hs_set(sidecar->attributes, name, hs_new_bytes(call->body, call->size));
    return 0;
}

/* A path is /v1.0/API/NAME/REST. "*" is any one part, and NULL is any number. */
static const struct route {
    const char *method, *api, *name, *rest;
    hs_dapr_route_handler *handle;
} routes[] = {
    {"GET", "healthz", "", "", get_health},
    {"GET", "healthz", "outbound", "", get_health},
    {"GET", "metadata", "", "", get_metadata},
    {"PUT", "metadata", "*", "", put_metadata},
    {"GET", "state", "*", "*", hs_dapr_get_state},
    {"DELETE", "state", "*", "*", hs_dapr_delete_state},
    {"POST", "state", "*", "", hs_dapr_save_state},
    {"POST", "state", "*", "bulk", hs_dapr_get_bulk},
    {"POST", "state", "*", "transaction", hs_dapr_transact},
    {"POST", "publish", "*", NULL, hs_dapr_publish},
};

static bool fits(const char *pattern, const char *text) {
    return hs_text_is(pattern, "*") ? *text != '\0' : hs_text_is(pattern, text);
}

static bool takes_method(const struct route *route, const char *method) {
    return hs_text_is(route->method, method) ||
           (hs_text_is(route->method, "POST") && hs_text_is(method, "PUT"));
}

static bool is_loopback(const char *host) {
    HS_AUTO_FREE char *name = hs_strndup(host, *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":"));
    struct in_addr address;
    return strcasecmp(name, "localhost") == 0 || hs_text_is(name, "[::1]") ||
           (inet_pton(AF_INET, name, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

/* The parts of a path, with Dapr's cleaning: none is empty, "." or "..". The caller frees them. */
static char **split(const char *path) {
    char **parts = NULL;
    HS_AUTO_FREE char *copy = hs_strdup(path);
    for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
        if (hs_text_is(part, "..") && arrlenu(parts) > 0) {
            free(arrpop(parts));
        } else if (*part && !hs_text_is(part, ".") && !hs_text_is(part, "..")) {
            hs_dapr_unescape(part);
            arrput(parts, hs_strdup(part));
        }
    }
    return parts;
}

/* Takes the first part, if there is one. */
static char *take_first(char **parts) {
    if (arrlenu(parts) == 0)
        return hs_strdup("");
    char *first = parts[0];
    arrdel(parts, 0);
    return first;
}

static int dispatch(hs_dapr_sidecar *sidecar, hs_dapr_call *call) {
    /* Run alone, the port is the host's, where any page in a browser could post to it. */
    if (hs_dapr_header(call, "Origin") || !is_loopback(hs_dapr_header(call, "Host") ?: "localhost"))
        return hs_dapr_refuse(call, 403, "ERR_FORBIDDEN", "a call must have a loopback Host, and no Origin");
    if (call->is_too_large)
        return hs_dapr_refuse(call, 400, "ERR_MALFORMED_REQUEST", "the body is over 4 MiB");

    HS_AUTO_TEXTS char **parts = split(call->path);
    HS_AUTO_FREE char *version = take_first(parts), *api = take_first(parts), *name = take_first(parts);
    HS_AUTO_FREE char *rest = hs_text_join(parts, "/");
    bool is_known = hs_text_is(version, "v1.0") && !(hs_text_is(api, "publish") && hs_text_is(name, "bulk"));
    for (const struct route *route = routes; route < routes + HS_COUNT(routes) && is_known; route++)
        if (takes_method(route, call->method) && fits(route->api, api) && fits(route->name, name) &&
            (!route->rest || (arrlenu(parts) <= 1 && fits(route->rest, rest))))
            return route->handle(sidecar, call, name, rest);
    HS_AUTO_FREE char *what = hs_format("%s %s", call->method, call->path);
    return hs_dapr_refuse_unsimulated(call, what);
}

void hs_dapr_route(void *context, hs_dapr_call *call) {
    (void)dispatch(context, call);
}
