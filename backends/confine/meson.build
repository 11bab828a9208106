# SPDX-License-Identifier: Apache-2.0
confine_dep = declare_dependency(dependencies: base_dep)
