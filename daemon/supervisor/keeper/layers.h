/* SPDX-License-Identifier: Apache-2.0 */
/* Which layers of the sandbox a job has, and what to tell the user about the others. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/base/value.h"

typedef enum hs_layer {
    HS_LAYER_NAMESPACES,
    HS_LAYER_SECCOMP,
    HS_LAYER_CGROUP,
    /* These stand in for namespaces, and are not missed beside them. */
    HS_LAYER_LANDLOCK,
    HS_LAYER_LANDLOCK_SIGNALS,
    HS_LAYER_COUNT,
} hs_layer;

typedef struct hs_layers {
    char *missing[HS_LAYER_COUNT]; /* why, or NULL for a layer that is in force */
    uint64_t landlock_abi;
} hs_layers;

/* Asks the kernel about seccomp and Landlock. The other layers count as present until they are lost. */
void hs_layers_init(hs_layers *layers);
void hs_layers_done(hs_layers *layers);
void hs_layers_lose(hs_layers *layers, hs_layer layer, const char *reason);

/* -EOPNOTSUPP, naming the first layer that is missed, unless the level is `full`. */
int hs_layers_require_full(const hs_layers *layers, hs_error *err);

/* An outcome's `sandbox`, and a host job's rows of `checks`. */
json_object *hs_layers_report(const hs_layers *layers);
json_object *hs_layers_checks(const hs_layers *layers, bool required);
