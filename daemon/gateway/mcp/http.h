/* SPDX-License-Identifier: Apache-2.0 */
/* MCP's Streamable HTTP transport. */
#pragma once

#include "daemon/gateway/http/exchange.h"

void hs_mcp_serve(hs_exchange *exchange);
