/* SPDX-License-Identifier: Apache-2.0 */
/* The engine's access to the memory of the guest process that is running. Every address is checked
 * against the guest's own mappings, so a bad one, or one into the engine, gives -EFAULT. */
#pragma once

#include <sys/mman.h>

#include "protocol/base/macro.h"

/* How many bytes from address on, up to size, allow prot (PROT_READ or PROT_WRITE). That many may then
 * be used directly, by the engine or in a host system call, until the guest next changes its mappings. */
size_t hs_guest_reach(uint64_t address, size_t size, int prot);

/* All or nothing: 0 or -EFAULT. */
int hs_guest_read(uint64_t address, void *bytes, size_t size);
int hs_guest_write(uint64_t address, const void *bytes, size_t size);

/* Returns the string's length, -EFAULT, or -ENAMETOOLONG if it and its NUL do not fit in size. */
long hs_guest_read_text(uint64_t address, char *text, size_t size);

#define HS_GUEST_GET(address, variable) hs_guest_read(address, &(variable), sizeof(variable))
#define HS_GUEST_PUT(address, variable) hs_guest_write(address, &(variable), sizeof(variable))
