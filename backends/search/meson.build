# SPDX-License-Identifier: Apache-2.0

# An executor's end alone, for engines that are programs of their own.
channel_lib = static_library('channel', 'channel.c', 'trial.c', dependencies: base_dep)
channel_dep = declare_dependency(link_with: channel_lib, dependencies: base_dep)

search_lib = static_library('search',
  'capture.c', 'casualty.c', 'crew.c', 'ddmin.c', 'debug.c', 'dispatch.c', 'doctor.c', 'exec.c', 'executor.c',
  'facts.c', 'failure.c', 'finding.c', 'replay.c', 'run.c', 'search.c', 'tally.c',
  dependencies: [bundle_dep, channel_dep, confine_dep],
)
search_dep = declare_dependency(link_with: search_lib, dependencies: [bundle_dep, channel_dep, confine_dep])
