# SPDX-License-Identifier: Apache-2.0
install_data('hairspringd.socket', install_dir: unit_folders['user'])
configure_file(
  input: 'hairspringd.service.in',
  output: 'hairspringd.service',
  configuration: places,
  install_dir: unit_folders['user'],
)
