# SPDX-License-Identifier: Apache-2.0
http_sources = files(
  'admit.c', 'events.c', 'exchange.c', 'files.c', 'mounts.c', 'rate.c', 'rest.c', 'routes.c', 'server.c',
  'tokens.c',
)
