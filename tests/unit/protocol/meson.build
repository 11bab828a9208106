# SPDX-License-Identifier: Apache-2.0
unit_tests += [['protocol', 'base', []]]
unit_tests += [['protocol', 'bundle', bundle_dep], ['protocol', 'config', config_dep]]
unit_tests += [['protocol', 'control', [control_dep]]]
vectors_path = meson.project_source_root() / 'protocol/sdk/vectors.json'
vectors_dep = declare_dependency(compile_args: '-DVECTORS_PATH="@0@"'.format(vectors_path))
unit_tests += [['protocol', 'events', [events_dep, vectors_dep]]]
