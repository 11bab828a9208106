# SPDX-License-Identifier: Apache-2.0
history_sources = files(
  'budget.c', 'check.c', 'counter.c', 'datum.c', 'explain.c', 'facts.c', 'format.c', 'frontier.c', 'history.c',
  'index.c', 'inquiry.c', 'memory.c', 'order.c', 'records.c', 'result.c', 'rounds.c', 'search.c', 'set_full.c',
  'shrink.c', 'sort.c', 'visits.c',
  'models/kv.c', 'models/multi_register.c', 'models/own.c', 'models/queue.c', 'models/queue_distinct.c',
  'models/register.c', 'models/set.c',
)
history_options = {'include_directories': [root_include, public_include], 'gnu_symbol_visibility': 'hidden'}

# For users' programs, whatever sanitizer or optimiser this build uses. Ours then get a copy of their own.
plain_history_lib = static_library('history-plain', history_sources,
  kwargs: history_options,
  c_args: '-fno-lto',
  override_options: ['b_sanitize=none', 'b_lto=false', 'b_coverage=false'],
  pic: true,
)
history_lib = plain_history_lib
if get_option('b_sanitize') != 'none' or get_option('b_coverage')
  history_lib = static_library('history', history_sources, kwargs: history_options)
endif

# In an archive even a hidden name clashes with a user's own. Within a single object it can be made local.
history_joined = custom_target(
  input: plain_history_lib,
  output: 'joined.o',
  command: [find_program('ld'), '-r', '--whole-archive', '@INPUT@', '-o', '@OUTPUT@'],
)
history_object = custom_target(
  input: history_joined,
  output: 'hairspring-history.o',
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'],
)
installed_history_lib = static_library('hairspring-history', history_object,
  link_language: 'c',
  pic: true,
  install: true,
)

import('pkgconfig').generate(installed_history_lib,
  name: 'hairspring-history',
  description: 'Checks histories of operations for linearizability and more',
  libraries: '-pthread',
)

history_dep = declare_dependency(
  link_with: history_lib,
  include_directories: [root_include, public_include],
  dependencies: dependency('threads'),
)

# For a program that loads models: they find the public functions in it, and nothing else of ours.
history_host_dep = declare_dependency(
  link_whole: history_lib,
  link_args: '-Wl,--dynamic-list=' + meson.current_source_dir() / 'exports.list',
  dependencies: history_dep,
)
