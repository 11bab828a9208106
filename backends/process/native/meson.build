# SPDX-License-Identifier: Apache-2.0
engine_sources = []
engine_libraries = [base_dep, xxhash, source_dep]
engine_libraries += [channel_dep, compilers_dep, job_dep, violation_dep, cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h')]
foreach folder : ['cluster', 'cpu', 'debug', 'files', 'guest', 'io', 'kernel', 'memory', 'schedule', 'story', 'symbols']
  subdir(folder)
endforeach

engine_lib = static_library('engine', engine_sources, 'start.c', 'verdict.c', dependencies: engine_libraries)
engine_dep = declare_dependency(link_with: engine_lib, dependencies: engine_libraries)
executable('hairspring-engine', 'main.c',
  dependencies: [engine_dep, history_host_dep],
  install: true,
  install_dir: pkglibexecdir,
)
