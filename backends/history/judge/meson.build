# SPDX-License-Identifier: Apache-2.0
history_judge_dep = declare_dependency(
  link_with: static_library('history-judge', 'judge.c', 'report.c', dependencies: [history_read_dep, job_dep]),
  dependencies: [history_read_dep, job_dep, cc.find_library('dl', required: false)],
)
