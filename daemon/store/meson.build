# SPDX-License-Identifier: Apache-2.0
store_dep = declare_dependency(
  link_with: static_library('store',
    'queries.c', 'schema.c', 'sql.c', 'sqlite.c', 'worker.c',
    dependencies: [link_dep, sqlite],
  ),
  dependencies: [link_dep, sqlite],
)
