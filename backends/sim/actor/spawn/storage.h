/* SPDX-License-Identifier: Apache-2.0 */
/* What spawned actors save: a file for each, in one folder. */
#pragma once

#include "backends/sim/actor/turn.h"

/* Fills in the saved data, if the actor has a file. */
int hs_storage_read(const char *folder, hs_local *local, hs_error *err);

/* Returns once it is on the disk. A crash leaves either the old data or the new. */
int hs_storage_write(const char *folder, const hs_local *local, hs_error *err);
