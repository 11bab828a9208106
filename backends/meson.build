# SPDX-License-Identifier: Apache-2.0
subdir('search')
subdir('sim')
subdir('process')
subdir('runner')
