# SPDX-License-Identifier: Apache-2.0
symbols_sources = files('call.c', 'go.c', 'modules.c', 'names.c', 'origin.c', 'quote.c', 'source.c', 'symbols.c', 'unwind.c')
engine_sources += symbols_sources
engine_libraries += cc.find_library('iberty', has_headers: 'libiberty/demangle.h')
