# SPDX-License-Identifier: Apache-2.0
store_dep = declare_dependency(
  link_with: static_library('store',
    'copy.c', 'driver.c', 'operations.c', 'process.c', 'schema.c', 'sql.c', 'store.c',
    'postgres/connection.c', 'postgres/dialect.c', 'postgres/failure.c', 'postgres/insertion.c',
    'postgres/library.c', 'postgres/open.c', 'postgres/prepared.c', 'postgres/presence.c',
    'postgres/statement.c', 'postgres/transaction.c',
    'sqlite/backup.c', 'sqlite/file.c', 'sqlite/owners.c', 'sqlite/room.c', 'sqlite/statement.c',

    'checks.c', 'events.c', 'handover.c', 'queries.c', 'removal.c', 'search.c', 'tokens.c', 'trials.c',
    'jobs.c', 'lease.c', 'lease_rows.c', 'postings.c', 'workers.c',
    dependencies: [control_dep, dependency('dl'), libpq_headers, link_dep, log_dep, sqlite, utf8proc],
  ),
  dependencies: [control_dep, link_dep, log_dep, sqlite],
)
