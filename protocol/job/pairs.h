/* SPDX-License-Identifier: Apache-2.0 */
/* Names with values, such as a target's variables. */
#pragma once

#include "protocol/base/macro.h"

typedef struct hs_pair {
    char *name;
    char *value;
} hs_pair;

/* These work on arrays sorted by name. hs_pairs_set copies, and replaces an old value. */
void hs_pairs_set(hs_pair **pairs, const char *name, const char *value);
const char *hs_pairs_get(const hs_pair *pairs, const char *name);
char **hs_pairs_to_environment(const hs_pair *pairs); /* a new array of NAME=value */
void hs_pairs_free(hs_pair *pairs);
HS_DEFINE_CLEANUP(hs_pair *, hs_pairs_free)
