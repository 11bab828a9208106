# SPDX-License-Identifier: Apache-2.0
# Each is served at /NAME, and index.html also at /.
ui_files = files('index.html')

ui_assets = custom_target('ui-assets',
  input: ui_files,
  output: 'assets.c',
  command: [embed, 'hs_ui_assets', 'gateway/ui', '@INPUT@'],
  capture: true,
)
