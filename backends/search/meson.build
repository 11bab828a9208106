# SPDX-License-Identifier: Apache-2.0

# An executor's end alone, for engines that are programs of their own.
channel_lib = static_library('channel', 'channel.c', 'trial.c', dependencies: base_dep)
channel_dep = declare_dependency(link_with: channel_lib, dependencies: base_dep)
