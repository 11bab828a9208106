# SPDX-License-Identifier: Apache-2.0
# libseccomp takes milliseconds to compile a filter, so that is done here and not in each executor.
filter_programs = custom_target('filter_programs',
  output: 'filter_programs.c',
  command: executable('compile-filters', 'compile_filters.c', dependencies: [base_dep, libseccomp]),
  env: {'ASAN_OPTIONS': 'detect_leaks=0'},
  capture: true,
)
confine_dep = declare_dependency(
  link_with: static_library('confine',
    'confine.c', 'filter.c', 'landlock.c', 'namespaces.c', 'nesting.c', 'terms.c', filter_programs,
    dependencies: base_dep,
  ),
  dependencies: base_dep,
)
