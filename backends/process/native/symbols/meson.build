# SPDX-License-Identifier: Apache-2.0
symbols_sources = files('modules.c', 'names.c', 'origin.c', 'source.c', 'symbols.c', 'unwind.c')
engine_sources += symbols_sources
engine_libraries += cc.find_library('iberty', has_headers: 'libiberty/demangle.h')
