# SPDX-License-Identifier: Apache-2.0
# Only tests/fuzz/run builds these, with Clang.
executable('history_reader', 'history_reader.c',
  dependencies: history_read_dep,
  link_args: '-fsanitize=fuzzer',
  build_by_default: false,
)
