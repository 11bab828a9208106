# SPDX-License-Identifier: Apache-2.0
# Each folder adds rows of [folder, module, dependencies]; the source is folder/module_test.c.
unit_tests = []
subdir('protocol')
subdir('backends')
subdir('history')
subdir('daemon')
subdir('ctl')

foreach row : unit_tests
  name = row[0] + '-' + row[1]
  test(name, executable(name, row[0] / row[1] + '_test.c', dependencies: [cmocka, base_dep, row[2]]))
endforeach
