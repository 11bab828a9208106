# SPDX-License-Identifier: Apache-2.0
if is_variable('sim_lib') and is_variable('confine_lib')
  executable('hairspring-runner', 'main.c',
    dependencies: [search_dep, sim_dep, get_variable('process_dep', [])],
    install: true,
    install_dir: pkglibexecdir,
  )
endif
