# SPDX-License-Identifier: Apache-2.0
subdir('base')
subdir('include')
subdir('control')
