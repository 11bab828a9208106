# SPDX-License-Identifier: Apache-2.0
bundle_lib = static_library('bundle', 'adhoc.c', 'bundle.c', 'extract.c', 'parse.c', dependencies: job_dep)
bundle_dep = declare_dependency(link_with: bundle_lib, dependencies: job_dep)
