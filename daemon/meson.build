# SPDX-License-Identifier: Apache-2.0
subdir('link')
subdir('supervisor')
