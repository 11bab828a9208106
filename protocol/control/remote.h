/* SPDX-License-Identifier: Apache-2.0 */
/* The control protocol over HTTP, as the gateway serves it. docs/gateway.md describes it. */
#pragma once

#define HS_REMOTE_PATH "/api/control"
#define HS_REMOTE_TYPE "application/x-hairspring-frames"

/* Requests that give this header the same value count as one connection. */
#define HS_REMOTE_SESSION_HEADER "Hairspring-Session"
