# SPDX-License-Identifier: Apache-2.0
if native_engine
  subdir('native')
endif
