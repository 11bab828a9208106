# SPDX-License-Identifier: Apache-2.0
log_dep = declare_dependency(
  link_with: static_library('log',
    'log.c',
    dependencies: [base_dep, libsystemd],
  ),
  dependencies: [base_dep, libsystemd],
)
