/* SPDX-License-Identifier: Apache-2.0 */
/* The ELF files that the guest has mapped for execution, as libdw modules. */
#pragma once

#include <elfutils/libdwfl.h>

#include "backends/process/native/memory/backing.h"
#include "protocol/base/macro.h"

typedef struct hs_module {
    Dwfl_Module *dwfl;
    hs_backing backing; /* its path is a copy */
    void *image;
    struct hs_source_index *index; /* NULL until source.c needs it */
    uint64_t go_tables;            /* their address, once go.c has found them */
} hs_module;

/* Brings the session in line with hs_own_space. A module whose file and address have not changed since
 * the last call keeps what has been read of it. */
Dwfl *hs_modules_refresh(void);

/* NULL if the address is in no module's code. Valid until the next refresh. */
hs_module *hs_module_at(uint64_t address);
