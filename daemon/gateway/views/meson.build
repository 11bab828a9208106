# SPDX-License-Identifier: Apache-2.0
view_assets = custom_target('view-assets',
  input: 'schemas.json',
  output: 'assets.c',
  command: [embed, 'hs_view_assets', 'gateway/views', '@INPUT@'],
  capture: true,
)

views_dep = declare_dependency(
  link_with: static_library('views',
    'call.c', 'confirm.c', 'evidence.c', 'failures.c', 'histories.c', 'properties.c', 'runs.c', 'schema.c',
    'search.c', 'server.c', 'table.c', 'trials.c', 'upstream.c', 'walk.c', 'workers.c', view_assets,
    dependencies: [control_dep, link_dep],
  ),
  dependencies: [control_dep, link_dep],
)
