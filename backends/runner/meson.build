# SPDX-License-Identifier: Apache-2.0
executable('hairspring-runner', 'main.c',
  dependencies: [search_dep, sim_dep, process_dep],
  install: true,
  install_dir: pkglibexecdir,
)
