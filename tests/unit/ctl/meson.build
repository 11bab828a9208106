# SPDX-License-Identifier: Apache-2.0
unit_tests += [['ctl', 'report', [ctl_report_dep]]]
