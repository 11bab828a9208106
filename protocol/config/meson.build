# SPDX-License-Identifier: Apache-2.0
config_lib = static_library('config', 'config.c', 'toml.cc', dependencies: [job_dep, tomlplusplus])
config_dep = declare_dependency(link_with: config_lib, dependencies: job_dep)
