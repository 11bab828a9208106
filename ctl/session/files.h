/* SPDX-License-Identifier: Apache-2.0 */
/* Writing the files that commands leave behind. */
#pragma once

#include "protocol/base/error.h"

typedef enum hs_file_rule {
    HS_FILE_NEW,       /* -EEXIST if anything has that name */
    HS_FILE_OVERWRITE, /* for a path that the user gave, which may be a link or a device */
    HS_FILE_REPLACE,   /* for a name that we chose: it appears whole, and no link of that name is followed */
} hs_file_rule;

int hs_file_write(const char *path, const char *text, hs_file_rule rule, hs_error *err);
