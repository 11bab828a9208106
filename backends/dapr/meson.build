# SPDX-License-Identifier: Apache-2.0
executable('hairspring-dapr-sim',
  'app.c', 'broker.c', 'crash.c', 'delivery.c', 'faults.c', 'http.c', 'main.c', 'publish.c', 'routes.c',
  'scenario.c', 'state.c', 'store.c', 'trace.c',
  dependencies: [
    config_dep, dependency('libcurl', version: '>=7.66'), dependency('libmicrohttpd', version: '>=0.9.71'),
    dependency('threads'),
  ],
  link_with: c_sdk,
  install: true,
)
