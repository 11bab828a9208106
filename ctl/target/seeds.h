/* SPDX-License-Identifier: Apache-2.0 */
/* The seeds of `test`: the first, and for a sweep how many. */
#pragma once

#include "ctl/cli/args.h"
#include "protocol/base/value.h"

/* Checks the options of a sweep, and gives each request of the list its seed, and a sweep's its mode and
 * length. */
int hs_seeds_apply(const hs_args *args, json_object *requests, hs_error *err);
