# SPDX-License-Identifier: Apache-2.0
engine_sources += files(
  'call.c',
  'interludes.c',
  'names.c',
  'places.c',
  'report.c',
  'story.c',
  'transcript.c',
)
