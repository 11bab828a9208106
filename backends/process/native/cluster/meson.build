# SPDX-License-Identifier: Apache-2.0
engine_sources += files(
  'boot.c',
  'chronicle.c',
  'course.c',
  'episode.c',
  'fault.c',
  'links.c',
  'operations.c',
  'power.c',
  'recovery.c',
  'strike.c',
  'timetable.c',
)
