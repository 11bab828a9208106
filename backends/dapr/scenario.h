/* SPDX-License-Identifier: Apache-2.0 */
/* dapr-scenario.toml: the app, the messages that it gets, and the faults that it must bear. */
#pragma once

#include "protocol/job/keys.h"

typedef enum hs_dapr_fault {
    HS_DAPR_DUPLICATE,
    HS_DAPR_REORDER,
    HS_DAPR_DROP,
    HS_DAPR_CRASH_APP,
    HS_DAPR_CRASH_MID_DELIVERY,
    HS_DAPR_STATE_CONFLICT,
    HS_DAPR_STATE_ERROR,
    HS_DAPR_FAULT_COUNT,
} hs_dapr_fault;

typedef struct hs_dapr_launch {
    char **command;
    uint64_t port; /* 0 for a free one */
    hs_pair *env;
    char *cwd;
    uint64_t startup_timeout_secs;
} hs_dapr_launch;

typedef struct hs_dapr_publication {
    char *topic;
    char *pubsub;
    char *name;
    json_object *data;
    uint64_t count;
} hs_dapr_publication;

typedef struct hs_dapr_limits {
    uint64_t max_rounds;
    uint64_t delivery_timeout_secs;
    uint64_t max_attempts;
} hs_dapr_limits;

typedef struct hs_dapr_scenario {
    hs_dapr_launch app;
    double faults[HS_DAPR_FAULT_COUNT];
    hs_dapr_publication *publications; /* an array */
    hs_dapr_limits limits;
} hs_dapr_scenario;

/* Fills the zeroed *scenario, which needs hs_dapr_scenario_done even after a failure. command ends with
 * NULL, and unless it is empty, replaces the file's. */
int hs_dapr_scenario_load(const char *path, char *const *command, hs_dapr_scenario *scenario, hs_error *err);
void hs_dapr_scenario_done(hs_dapr_scenario *scenario);

const char *hs_dapr_app_id(const hs_dapr_scenario *scenario);

/* Its key in [faults]. */
const char *hs_dapr_fault_name(hs_dapr_fault fault);
