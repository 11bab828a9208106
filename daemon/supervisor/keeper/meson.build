# SPDX-License-Identifier: Apache-2.0
keeper_dep = declare_dependency(
  link_with: static_library('keeper',
    'census.c', 'cgroup.c', 'job_limits.c', 'launch.c', 'layers.c', 'lease.c', 'libraries.c',
    'mounts.c', 'needs.c', 'view.c',
    dependencies: [job_dep, setting_dep],
  ),
  dependencies: job_dep,
)
executable('hairspring-sandbox', 'main.c', dependencies: keeper_dep, install: true, install_dir: pkglibexecdir)
