# SPDX-License-Identifier: Apache-2.0
history_read_dep = declare_dependency(
  link_with: static_library('history-read', 'edn.c', 'fields.c', 'json.c', 'log.c', 'read.c', 'scan.c',
    dependencies: [base_dep, history_dep],
  ),
  dependencies: [base_dep, history_dep],
)
