/* SPDX-License-Identifier: Apache-2.0 */
/* Turns what the scenario and the app publish into messages. */
#include <inttypes.h>
#include <sodium.h>

#include "backends/dapr/sidecar.h"
#include "backends/dapr/trace.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/json_text.h"
#include "protocol/base/text.h"

enum {
    WAITING_MAX = 10000
};

static void trace_publication(const char *who, const hs_dapr_message *message, json_object *event) {
    HS_AUTO_FREE char *data = hs_json_text(hs_get(event, "data") ?: hs_get(event, "data_base64"), false);
    hs_dapr_trace("%s publishes %s: %.120s", who, message->name, data);
}

void hs_dapr_publish_scenario(hs_dapr_sidecar *sidecar) {
    HS_FOREACH(publication, sidecar->scenario.publications) {
        for (uint64_t copy = 1; copy <= publication->count; copy++) {
            HS_AUTO_FREE char *numbered = publication->name && publication->count > 1
                                              ? hs_format("%s %" PRIu64, publication->name, copy)
                                              : NULL;
            HS_AUTO_VALUE json_object *event = hs_new_object();
            hs_set_text(event, "datacontenttype", "application/json");
            hs_set(event, "data", json_object_get(publication->data));
            hs_dapr_message *message =
                hs_dapr_broker_add(&sidecar->broker, publication->pubsub, publication->topic,
                                   numbered ?: publication->name, event);
            message->is_from_scenario = true;
            trace_publication("the scenario", message, event);
        }
    }
}

static bool is_type(const char *content_type, const char *wanted) {
    size_t length = strcspn(content_type, ";");
    return length == strlen(wanted) && strncasecmp(content_type, wanted, length) == 0;
}

static int add_data(hs_dapr_call *call, const char *type, json_object *event) {
    hs_set_text(event, "datacontenttype", type);
    if (is_type(type, "application/octet-stream") || is_type(type, "application/cloudevents+protobuf")) {
        size_t room = sodium_base64_encoded_len(call->size, sodium_base64_VARIANT_ORIGINAL);
        HS_AUTO_FREE char *text = hs_alloc(room, 1);
        (void)sodium_bin2base64(text, room, (const unsigned char *)call->body, call->size,
                                sodium_base64_VARIANT_ORIGINAL);
        hs_set_text(event, "data_base64", text);
        return 0;
    }
    /* Dapr sends on as a string what only claims to be JSON. */
    json_object *data = NULL;
    int r = is_type(type, "application/json") ? hs_dapr_read_json(call, &data, &(hs_error){0}) : -EINVAL;
    if (r == -E2BIG)
        return r;
    hs_set(event, "data", r < 0 ? hs_new_bytes(call->body, call->size) : data);
    return 0;
}

static int read_event(hs_dapr_call *call, const char *app_id, json_object **ret) {
    const char *type = hs_dapr_header(call, "Content-Type");
    type = type && *type ? type : "text/plain";
    if (is_type(type, "application/cloudevents+json")) {
        if (hs_dapr_read_json(call, ret, &(hs_error){0}) == -E2BIG)
            return -E2BIG;
        if (!json_object_is_type(*ret, json_type_object))
            return hs_dapr_refuse(call, 500, "ERR_PUBSUB_CLOUD_EVENTS_SER", "cannot create cloudevent");
        if (!hs_get(*ret, "source"))
            hs_set_text(*ret, "source", "Dapr");
        return 0;
    }
    static const char *const overrides[] = {"id",      "source",      "type",      "subject",
                                            "traceid", "traceparent", "tracestate"};
    *ret = hs_new_object();
    hs_set_text(*ret, "source", app_id);
    for (size_t i = 0; i < HS_COUNT(overrides); i++) {
        HS_AUTO_FREE char *name = hs_format("metadata.cloudevent.%s", overrides[i]);
        const char *value = hs_dapr_query(call, name);
        if (value && *value)
            hs_set_text(*ret, overrides[i], value);
    }
    return add_data(call, type, *ret);
}

static int check_not_raw(hs_dapr_call *call) {
    static const char *const spellings[][2] = {{"0", "1"},        {"f", "t"},        {"F", "T"},
                                               {"false", "true"}, {"False", "True"}, {"FALSE", "TRUE"}};
    const char *raw = hs_dapr_query(call, "metadata.rawPayload") ?: "";
    for (size_t i = 0; i < HS_COUNT(spellings); i++) {
        if (!*raw || hs_text_is(raw, spellings[i][false]))
            return 0;
        if (hs_text_is(raw, spellings[i][true]))
            return hs_dapr_refuse_unsimulated(call, "rawPayload");
    }
    return hs_dapr_refuse(call, 400, "ERR_PUBSUB_REQUEST_METADATA", "rawPayload must be true or false");
}

int hs_dapr_publish(hs_dapr_sidecar *sidecar, hs_dapr_call *call, const char *pubsub, const char *topic) {
    if (!*topic)
        return hs_dapr_refuse(call, 404, "ERR_TOPIC_NAME_EMPTY", "topic is empty in pubsub %s", pubsub);
    if (check_not_raw(call) < 0)
        return -EINVAL;
    uint64_t ttl_secs = 0;
    const char *ttl = hs_dapr_query(call, "metadata.ttl") ?: hs_dapr_query(call, "metadata.ttlInSeconds") ?: "";
    if (*ttl && hs_text_to_u64(ttl, 10, &ttl_secs) < 0)
        return hs_dapr_refuse_unsimulated(call, "a time to live that is not a whole number");
    if (arrlenu(sidecar->broker.pending) >= WAITING_MAX)
        return hs_dapr_refuse(call, 429, "ERR_PUBSUB_LIMIT", "%d messages are waiting", WAITING_MAX);
    HS_AUTO_VALUE json_object *event = NULL;
    if (read_event(call, hs_dapr_app_id(&sidecar->scenario), &event) < 0)
        return -EINVAL;

    hs_dapr_message *message = hs_dapr_broker_add(&sidecar->broker, pubsub, topic, NULL, event);
    if (ttl_secs > 0)
        message->expires_ms = hs_clock_monotonic_ms() + HS_MIN(ttl_secs, UINT32_MAX) * 1000;
    trace_publication("the app", message, event);
    HS_AUTO_FREE char *deed = hs_format("publishing %s", message->name);
    hs_dapr_after_effect(sidecar, deed);
    return 0;
}
