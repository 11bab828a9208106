/* SPDX-License-Identifier: Apache-2.0 */
/* hairspring.toml: a project's targets, and the demos. */
#pragma once

#include "protocol/job/target.h"

typedef struct hs_config_entry {
    hs_target *target;
    bool is_demo; /* built in, not from the file */
} hs_config_entry;

typedef struct hs_config {
    hs_config_entry *entries; /* an array, sorted by name */
    bool has_file;
} hs_config;

/* A NULL path gives the demos alone. So does a missing file, unless must_exist makes it -ENOENT. */
int hs_config_load(const char *path, bool must_exist, hs_config **ret, hs_error *err);

/* From the "target" table, which may be NULL, of a file that holds other things too. */
int hs_config_from_targets(const char *path, json_object *targets, hs_config **ret, hs_error *err);

/* The target is borrowed. If there is none of that name it is NULL, err suggests any name that is near, and
 * *ret_has_suggestion says whether one is. That may be NULL. */
hs_target *hs_config_find(const hs_config *config, const char *name, bool *ret_has_suggestion, hs_error *err);

void hs_config_free(hs_config *config);
HS_DEFINE_CLEANUP(hs_config *, hs_config_free)
