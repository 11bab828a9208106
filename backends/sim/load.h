/* SPDX-License-Identifier: Apache-2.0 */
/* Loads a model into this process and checks what it declares. For executors only. */
#pragma once

#include <hairspring/model.h>

#include "protocol/job/keys.h"

enum {
    HS_STATE_BYTES_MAX = 16 << 20
};

/* *ret is the configured model, with initial_count at least 1. */
int hs_model_load(const char *path, const hs_pair *params, hs_model *ret, hs_error *err);

size_t hs_model_property_count(const hs_model *model);
