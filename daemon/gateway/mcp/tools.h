/* SPDX-License-Identifier: Apache-2.0 */
/* The tools, as a client sees them. */
#pragma once

#include "daemon/gateway/mcp/call.h"

/* NULL, with a suggestion in err, if there is no such tool. */
const hs_mcp_action *hs_mcp_tool_find(const char *name, hs_error *err);

/* The definitions of them all, in a fixed order. */
json_object *hs_mcp_tool_list(void);
