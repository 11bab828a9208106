# SPDX-License-Identifier: Apache-2.0
engine_sources += files('choices.c', 'devices.c', 'inbox.c')
