# SPDX-License-Identifier: Apache-2.0
libmicrohttpd = dependency('libmicrohttpd', version: '>=0.9.71')
embed = find_program('embed.sh')

gateway_options_dep = declare_dependency(
  link_with: static_library('gateway-options', 'address.c', 'options.c', dependencies: job_dep),
  dependencies: job_dep,
)

subdir('views')
subdir('ui')
subdir('http')
subdir('mcp')

executable('hairspring-gateway',
  'main.c', 'filter.c',
  http_sources, mcp_http_sources, ui_assets,
  dependencies: [gateway_options_dep, libmicrohttpd, libseccomp, libsodium, mcp_dep, views_dep],
  install: true,
  install_dir: pkglibexecdir,
)
