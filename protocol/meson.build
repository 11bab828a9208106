# SPDX-License-Identifier: Apache-2.0
subdir('base')
subdir('job')
subdir('config')
subdir('bundle')
subdir('events')
subdir('include')
subdir('control')
subdir('sdk')
