# SPDX-License-Identifier: Apache-2.0

# An executor's end alone, for engines that are programs of their own.
channel_lib = static_library('channel', 'channel.c', 'record.c', 'trial.c', dependencies: base_dep)
channel_dep = declare_dependency(link_with: channel_lib, dependencies: base_dep)

# What a program's events and output mean for its trial.
guest_lib = static_library('guest', 'events.c', 'violation.c', dependencies: [channel_dep, events_dep])
guest_dep = declare_dependency(link_with: guest_lib, dependencies: events_dep)

census_lib = static_library('census', 'census.c', 'table.c', dependencies: base_dep)
census_dep = declare_dependency(link_with: census_lib, dependencies: base_dep)

search_dependencies = [bundle_dep, census_dep, channel_dep, confine_dep, events_dep, source_dep]
search_lib = static_library('search',
  'amounts.c', 'calibration.c', 'capture.c', 'casualty.c', 'check.c', 'confirm.c', 'crew.c', 'ddmin.c', 'debug.c',
  'dispatch.c', 'doctor.c', 'exec.c', 'executor.c', 'facts.c', 'failure.c', 'faults.c', 'finding.c', 'properties.c',
  'recording.c', 'replay.c', 'run.c', 'search.c', 'spelling.c', 'sweep.c', 'tally.c', 'walk.c',
  'market.c', 'parcel.c', 'share.c', 'spread.c',
  dependencies: [search_dependencies, cc.find_library('m')],
)
search_dep = declare_dependency(link_with: search_lib, dependencies: search_dependencies)
