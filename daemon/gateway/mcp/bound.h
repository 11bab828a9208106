/* SPDX-License-Identifier: Apache-2.0 */
/* Makes a value fit for a language model to read: every string is cleaned, and everything has a limit. */
#pragma once

#include "protocol/base/value.h"

enum {
    HS_MCP_RESULT_BYTES_MAX = 64 << 10
};

/* A cleaned copy, in which each string is cut to the limit for its key. Strings and lists are cut further
 * until its JSON fits in bytes_max, which sets *ret_cut. NULL if nothing makes it fit. */
json_object *hs_mcp_fit(json_object *object, size_t bytes_max, bool *ret_cut);

/* The bytes of its JSON. */
size_t hs_mcp_size(json_object *value);
