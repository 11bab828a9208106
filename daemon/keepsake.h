/* SPDX-License-Identifier: Apache-2.0 */
/* A map that systemd keeps from one daemon to the next, in memory alone. The unit needs
 * FileDescriptorStoreMax=1; without that, or without systemd, nothing is kept. */
#pragma once

#include "protocol/base/value.h"

/* Does nothing for an empty map. */
void hs_keepsake_give(json_object *map);

/* If fd, which systemd passed, is the keepsake: closes it, sets *ret and returns true. */
bool hs_keepsake_read(int fd, json_object **ret);

/* Has systemd forget it. */
void hs_keepsake_drop(void);
