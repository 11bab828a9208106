# SPDX-License-Identifier: Apache-2.0
# The other languages' SDKs are built by their own tools.
install_headers('c/hairspring.h')

# Users' programs link it, whatever sanitizer or optimiser this build uses.
c_sdk = static_library('hairspring', 'c/hairspring.c',
  override_options: ['b_sanitize=none', 'b_lto=false', 'b_coverage=false'],
  pic: true,
  install: true,
)

import('pkgconfig').generate(c_sdk,
  name: 'hairspring-sdk',
  description: 'Assertions and choices for programs that Hairspring tests',
  libraries: '-pthread',
)
