# SPDX-License-Identifier: Apache-2.0
hermit_dep = declare_dependency(link_with: static_library('hermit',
  'backend.c', 'command.c', 'host.c', 'params.c', 'serve.c', 'transport.c', 'verdict.c',
  dependencies: [bundle_dep, channel_dep, confine_dep, inputs_dep, violation_dep],
))
