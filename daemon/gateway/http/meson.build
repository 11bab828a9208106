# SPDX-License-Identifier: Apache-2.0
http_sources = files(
  'admit.c', 'cache.c', 'control.c', 'events.c', 'exchange.c', 'files.c', 'head.c', 'hold.c', 'linger.c',
  'mcp.c', 'metrics.c', 'mounts.c', 'openapi.c', 'rate.c', 'rest.c', 'routes.c', 'server.c', 'tally.c',
  'tokens.c',
)
