# SPDX-License-Identifier: Apache-2.0
engine_sources += files(
  'choose.c',
  'lore.c',
  'queue.c',
  'races.c',
  'recipe.c',
  'schedule.c',
  'script.c',
  'strategy.c',
  'weights.c',
)
