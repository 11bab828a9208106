# SPDX-License-Identifier: Apache-2.0
subdir('link')
subdir('log')
subdir('store')
subdir('supervisor')
subdir('service')
subdir('control')

executable('hairspringd', 'main.c', 'serve.c', dependencies: server_dep, install: true)
