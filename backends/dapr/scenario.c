/* SPDX-License-Identifier: Apache-2.0 */
/* Reads and checks a scenario file. */
#include "backends/dapr/scenario.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "protocol/base/containers.h"
#include "protocol/base/text.h"
#include "protocol/config/toml.h"

enum {
    COUNT_MAX = 1000,
    MESSAGES_MAX = 5000,
    TIMEOUT_SECS_MAX = 86400,
};

#define RATE(key, fault) [fault] = {key, HS_KEY_REAL, .offset = (fault) * sizeof(double), .max = 1}

static const hs_key fault_keys[] = {
    RATE("duplicate", HS_DAPR_DUPLICATE),
    RATE("reorder", HS_DAPR_REORDER),
    RATE("drop", HS_DAPR_DROP),
    RATE("crash_app", HS_DAPR_CRASH_APP),
    RATE("crash_mid_delivery", HS_DAPR_CRASH_MID_DELIVERY),
    RATE("state_conflict", HS_DAPR_STATE_CONFLICT),
    RATE("state_error", HS_DAPR_STATE_ERROR),
    {0},
};

static const hs_key app_keys[] = {
    {HS_KEY(hs_dapr_launch, command, HS_KEY_TEXTS)},
    {HS_KEY(hs_dapr_launch, port, HS_KEY_NUMBER), .max = UINT16_MAX},
    {HS_KEY(hs_dapr_launch, env, HS_KEY_PAIRS)},
    {HS_KEY(hs_dapr_launch, cwd, HS_KEY_TEXT)},
    {HS_KEY(hs_dapr_launch, startup_timeout_secs, HS_KEY_NUMBER), .fallback = 20, .min = 1,
     .max = TIMEOUT_SECS_MAX},
    {0},
};

static const hs_key publication_keys[] = {
    {HS_KEY(hs_dapr_publication, topic, HS_KEY_TEXT), .required = true},
    {HS_KEY(hs_dapr_publication, pubsub, HS_KEY_TEXT), .fallback_text = "pubsub"},
    {HS_KEY(hs_dapr_publication, name, HS_KEY_TEXT)},
    {"data", HS_KEY_OTHER},
    {HS_KEY(hs_dapr_publication, count, HS_KEY_NUMBER), .fallback = 1, .max = COUNT_MAX},
    {0},
};

static const hs_key limit_keys[] = {
    {HS_KEY(hs_dapr_limits, max_rounds, HS_KEY_NUMBER), .fallback = 400, .min = 1},
    {HS_KEY(hs_dapr_limits, delivery_timeout_secs, HS_KEY_NUMBER), .fallback = 5, .min = 1,
     .max = TIMEOUT_SECS_MAX},
    {HS_KEY(hs_dapr_limits, max_attempts, HS_KEY_NUMBER), .fallback = 6, .min = 1},
    {0},
};

static const hs_key file_keys[] = {
    {HS_KEY(hs_dapr_scenario, app, HS_KEY_TABLE), .keys = app_keys},
    {HS_KEY(hs_dapr_scenario, faults, HS_KEY_TABLE), .keys = fault_keys},
    {"publish", HS_KEY_OTHER},
    {HS_KEY(hs_dapr_scenario, limits, HS_KEY_TABLE), .keys = limit_keys},
    {0},
};

const char *hs_dapr_fault_name(hs_dapr_fault fault) {
    return fault_keys[fault].name;
}

/* json-c would send 19.99 as 19.989999999999998, which an app that reads decimals takes at its word. */
static void spell_briefly(json_object *real) {
    double number = json_object_get_double(real);
    char text[32];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    json_object_set_serializer(real, json_object_userdata_to_json_string,
                               hs_format("%s%s", text, strpbrk(text, ".e") ? "" : ".0"),
                               json_object_free_userdata);
}

/* Returns a value that JSON cannot hold, or NULL. */
static json_object *prepare_data(json_object *value) {
    json_object *culprit = NULL;
    if (json_object_is_type(value, json_type_double)) {
        if (!isfinite(json_object_get_double(value)))
            return value;
        spell_briefly(value);
    } else if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach(value, key, member) {
            (void)key;
            culprit = culprit ?: prepare_data(member);
        }
    }
    HS_VALUE_FOREACH(item, value)
        culprit = culprit ?: prepare_data(item);
    return culprit;
}

static int read_publication(json_object *table, hs_dapr_publication *publication, json_object **ret_culprit,
                            hs_error *err) {
    if (hs_keys_read(publication_keys, table, publication, ret_culprit, err) < 0)
        return hs_error_prefix(err, "publish");
    *ret_culprit = table;
    if (!*publication->topic || !*publication->pubsub)
        return hs_error_say(err, -EINVAL, "publish: 'topic' and 'pubsub' may not be empty");
    publication->data = json_object_get(hs_get(table, "data"));
    *ret_culprit = prepare_data(publication->data);
    return *ret_culprit
               ? hs_error_say(err, -EINVAL, "publish: 'data' is sent as JSON, which has no inf or nan")
               : 0;
}

static int read_publications(json_object *tables, hs_dapr_scenario *scenario, json_object **ret_culprit,
                             hs_error *err) {
    *ret_culprit = tables;
    if (tables && !json_object_is_type(tables, json_type_array))
        return hs_error_say(err, -EINVAL, "start each message with [[publish]], in double brackets");
    uint64_t total = 0;
    HS_VALUE_FOREACH(table, tables) {
        arrput(scenario->publications, (hs_dapr_publication){0});
        int r = read_publication(table, &arrlast(scenario->publications), ret_culprit, err);
        if (r < 0)
            return r;
        *ret_culprit = table;
        total += arrlast(scenario->publications).count;
        if (total > MESSAGES_MAX)
            return hs_error_say(err, -E2BIG, "a scenario may publish at most %d messages", MESSAGES_MAX);
        if (total > scenario->limits.max_rounds)
            return hs_error_say(
                err, -E2BIG, "each message takes a round, and 'limits.max_rounds' is %" PRIu64 "; raise it",
                scenario->limits.max_rounds);
    }
    return 0;
}

int hs_dapr_scenario_load(const char *path, char *const *command, hs_dapr_scenario *scenario, hs_error *err) {
    HS_AUTO_VALUE json_object *file = NULL;
    int r = hs_toml_load(path, &file, err);
    if (r < 0)
        return r;
    json_object *culprit;
    if (hs_keys_read(file_keys, file, scenario, &culprit, err) < 0 ||
        read_publications(hs_get(file, "publish"), scenario, &culprit, err) < 0)
        return hs_toml_blame(path, culprit, err);

    if (*command)
        hs_texts_free(HS_TAKE(scenario->app.command));
    for (; *command; command++)
        arrput(scenario->app.command, hs_strdup(*command));
    if (!scenario->app.command)
        return hs_error_say(err, -EINVAL, "%s: no app to start: set 'command' in [app], or give one after --",
                            path);
    return 0;
}

void hs_dapr_scenario_done(hs_dapr_scenario *scenario) {
    HS_FOREACH(publication, scenario->publications) {
        hs_keys_done(publication_keys, publication);
        json_object_put(publication->data);
    }
    arrfree(scenario->publications);
    hs_keys_done(file_keys, scenario);
}

const char *hs_dapr_app_id(const hs_dapr_scenario *scenario) {
    return hs_pairs_get(scenario->app.env, "APP_ID") ?: "app";
}
