# SPDX-License-Identifier: Apache-2.0
link_dep = declare_dependency(
  link_with: static_library('link', 'link.c', dependencies: [base_dep, libev]),
  dependencies: [base_dep, libev],
)
