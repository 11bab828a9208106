# SPDX-License-Identifier: Apache-2.0
subdir('confine')
subdir('history')
subdir('history/read')
subdir('history/judge')
subdir('search')
subdir('sim')
subdir('process')
subdir('runner')
