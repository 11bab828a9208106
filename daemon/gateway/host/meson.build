# SPDX-License-Identifier: Apache-2.0
gateway_host_dep = declare_dependency(
  link_with: static_library('gateway-host', 'host.c', 'listen.c', 'setup.c', dependencies: [address_dep, service_dep]),
  dependencies: [address_dep, service_dep],
)
