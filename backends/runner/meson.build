# SPDX-License-Identifier: Apache-2.0
fs = import('fs')
if fs.exists('../confine/confine.c') and (is_variable('sim_lib') or fs.exists('../sim/backend.c'))
  executable('hairspring-runner', 'main.c',
    dependencies: [search_dep, sim_dep, get_variable('process_dep', [])],
    install: true,
    install_dir: pkglibexecdir,
  )
endif
