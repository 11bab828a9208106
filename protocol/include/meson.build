# SPDX-License-Identifier: Apache-2.0
public_include = include_directories('.')
install_headers('hairspring/actor.h', 'hairspring/history.h', 'hairspring/model.h', 'hairspring/scenario.h',
  subdir: 'hairspring')

# A model links no library, so the file only says where the headers are.
import('pkgconfig').generate(
  name: 'hairspring',
  description: 'Headers for writing Hairspring models',
  install_dir: get_option('datadir') / 'pkgconfig',
)
