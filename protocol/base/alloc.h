/* SPDX-License-Identifier: Apache-2.0 */
/* Allocation that aborts on failure. Check any size that a peer or guest chose against a limit first. */
#pragma once

#include <stdlib.h>

#include "protocol/base/macro.h"

#define HS_NEVER_NULL __attribute__((returns_nonnull))

/* Zeroed. */
HS_NEVER_NULL void *hs_alloc(size_t count, size_t size);
HS_NEVER_NULL void *hs_realloc(void *old, size_t size);
HS_NEVER_NULL char *hs_strdup(const char *text);
HS_NEVER_NULL char *hs_strndup(const char *text, size_t length);
HS_NEVER_NULL HS_PRINTF(1, 2) char *hs_format(const char *format, ...);

/* Returns what another library's allocator gave, or aborts if that was NULL. */
HS_NEVER_NULL void *hs_allocated(void *pointer);

#define HS_NEW(type) ((type *)hs_alloc(1, sizeof(type)))

static inline void hs_freep(void *pointer) {
    free(*(void **)pointer);
}
#define HS_AUTO_FREE HS_CLEANUP(hs_freep)
