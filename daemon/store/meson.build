# SPDX-License-Identifier: Apache-2.0
store_dep = declare_dependency(
  link_with: static_library('store',
    'backup.c', 'checks.c', 'events.c', 'handover.c', 'queries.c', 'removal.c', 'schema.c', 'search.c', 'sql.c',
    'sqlite.c', 'tokens.c', 'trials.c', 'worker.c',
    dependencies: [job_dep, link_dep, sqlite],
  ),
  dependencies: [job_dep, link_dep, sqlite],
)
