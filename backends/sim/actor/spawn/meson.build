# SPDX-License-Identifier: Apache-2.0
spawn_dep = declare_dependency(
  link_with: static_library('spawn', 'addresses.c', 'launch.c', 'storage.c', 'udp.c', dependencies: sim_dep),
  dependencies: sim_dep,
)
