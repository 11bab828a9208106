# SPDX-License-Identifier: Apache-2.0
engine_sources += files(
  'arena.c',
  'guest.c',
  'hot.c',
  'image.c',
  'loader.c',
  'mapping.c',
  'pager.c',
  'regions.c',
  'segments.c',
  'space.c',
)
