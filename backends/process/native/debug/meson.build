# SPDX-License-Identifier: Apache-2.0
engine_sources += files('commands.c', 'debug.c', 'inspect.c', 'packet.c')
