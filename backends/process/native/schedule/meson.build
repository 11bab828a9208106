# SPDX-License-Identifier: Apache-2.0
engine_sources += files(
  'races.c',
  'schedule.c',
  'script.c',
  'strategy.c',
)
