# SPDX-License-Identifier: Apache-2.0
subdir('confine')
subdir('history')
subdir('search')
subdir('sim')
subdir('process')
subdir('runner')
