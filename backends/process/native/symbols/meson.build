# SPDX-License-Identifier: Apache-2.0
engine_sources += files(
  'go.c',
  'modules.c',
  'source.c',
  'symbols.c',
  'unwind.c',
)
