/* SPDX-License-Identifier: Apache-2.0 */
/* The actions that do more than pass a view on, by the file that defines them. */
#pragma once

#include "daemon/gateway/mcp/call.h"

/* runs.c */
extern const hs_mcp_action hs_mcp_list_targets, hs_mcp_start_run, hs_mcp_get_run;

/* failures.c */
extern const hs_mcp_action hs_mcp_get_failure, hs_mcp_replay_bundle, hs_mcp_confirm_failure;
