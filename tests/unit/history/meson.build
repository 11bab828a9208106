# SPDX-License-Identifier: Apache-2.0
oracle_dep = declare_dependency(sources: files('oracle.c'), dependencies: history_dep)
unit_tests += [
  ['history', 'agreement', oracle_dep],
  ['history', 'api', history_dep],
  ['history', 'large', oracle_dep],
  ['history', 'summaries', history_dep],
]
