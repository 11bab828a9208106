# SPDX-License-Identifier: Apache-2.0
unit_tests += [['protocol', 'base', []]]
unit_tests += [['protocol', 'bundle', bundle_dep], ['protocol', 'config', config_dep]]
unit_tests += [['protocol', 'control', [control_dep]]]
