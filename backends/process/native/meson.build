# SPDX-License-Identifier: Apache-2.0
engine_sources = []
engine_libraries = [base_dep, xxhash, dependency('libdw'), dependency('libelf')]
subdir('files')
subdir('io')
subdir('symbols')
engine_lib = static_library('engine', engine_sources, 'memory/arena.c', dependencies: engine_libraries)
