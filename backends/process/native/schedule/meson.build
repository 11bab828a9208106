# SPDX-License-Identifier: Apache-2.0
engine_sources += files(
  'lore.c',
  'races.c',
  'recipe.c',
  'schedule.c',
  'script.c',
  'strategy.c',
  'weights.c',
)
