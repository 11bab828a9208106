# SPDX-License-Identifier: Apache-2.0
server_dep = declare_dependency(
  link_with: static_library('server',
    'connection.c', 'server.c',
    dependencies: [link_dep, service_dep],
  ),
  dependencies: [link_dep, service_dep],
)
