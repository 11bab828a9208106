/* SPDX-License-Identifier: Apache-2.0 */
/* Resources: runs, failures and bundles under hairspring:// addresses. */
#pragma once

#include "daemon/gateway/mcp/call.h"

typedef struct hs_mcp_resource_kind {
    const char *prefix;
    const char *placeholder; /* for what follows the prefix */
    const char *argument;    /* which that is to the action */
    const char *name, *description, *type;
    const hs_mcp_action *action;
} hs_mcp_resource_kind;

/* NULL if the address is none of ours. */
const hs_mcp_resource_kind *hs_mcp_resource_kind_of(const char *uri);

json_object *hs_mcp_resource_templates(void);

/* Gives {resources}: the latest runs and failures. */
extern const hs_mcp_action hs_mcp_list_resources;
