# SPDX-License-Identifier: Apache-2.0
executable('hairspring-runner', 'main.c',
  dependencies: [search_dep, sim_dep, get_variable('process_dep', [])],
  install: true,
  install_dir: pkglibexecdir,
)
