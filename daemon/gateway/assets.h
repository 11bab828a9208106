/* SPDX-License-Identifier: Apache-2.0 */
/* Files built into a program by embed.sh. */
#pragma once

#include <stddef.h>

/* A table ends with a NULL name. A NUL follows each file's bytes. */
typedef struct hs_asset {
    const char *name; /* its path from the table's folder */
    const char *bytes;
    size_t size;
} hs_asset;

extern const hs_asset hs_ui_assets[];
extern const hs_asset hs_view_assets[];
