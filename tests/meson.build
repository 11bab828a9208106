# SPDX-License-Identifier: Apache-2.0
cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('unit')
endif
subdir('fuzz')
