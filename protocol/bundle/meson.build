# SPDX-License-Identifier: Apache-2.0
bundle_lib = static_library('bundle', 'bundle.c', dependencies: job_dep)
bundle_dep = declare_dependency(link_with: bundle_lib, dependencies: job_dep)
