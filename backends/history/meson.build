# SPDX-License-Identifier: Apache-2.0
history_sources = files('datum.c', 'format.c', 'history.c', 'index.c', 'memory.c', 'sort.c')
history_lib = static_library('history', history_sources,
  include_directories: [root_include, public_include],
  gnu_symbol_visibility: 'hidden',
)
history_dep = declare_dependency(
  link_with: history_lib,
  include_directories: [root_include, public_include],
  dependencies: dependency('threads'),
)
