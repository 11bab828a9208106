/* SPDX-License-Identifier: Apache-2.0 */
/* The store in a SQLite file. */
#pragma once

#include <ev.h>

#include "daemon/store/store.h"

/* Creates or migrates the file, and blocks until that is done. A file that another program or a newer
 * Hairspring wrote is refused untouched. */
int hs_sqlite_open(struct ev_loop *loop, const char *path, hs_store **ret, hs_error *err);

/* An array of every file that the store at path may have. The caller frees it. */
char **hs_sqlite_files(const char *path);
