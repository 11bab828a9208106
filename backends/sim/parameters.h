/* SPDX-License-Identifier: Apache-2.0 */
/* A model's parameters, from text and back to it. */
#pragma once

#include <hairspring/model.h>

#include "protocol/job/keys.h"

/* -EINVAL for a name that the model lacks, or a value outside its range. */
int hs_parameters_set(const hs_model *model, const hs_pair *params, hs_error *err);

/* A new object with the value of each, as --param would take it. */
json_object *hs_parameters_to_value(const hs_model *model);
