# SPDX-License-Identifier: Apache-2.0
engine_sources += files(
  'cache.c',
  'claims.c',
  'cpu.c',
  'cpuid.c',
  'decode.c',
  'emit.c',
  'fault.S',
  'fault.c',
  'pauses.c',
  'points.c',
  'registers.c',
  'sites.c',
  'switch.S',
  'ticks.c',
  'translate.c',
)
