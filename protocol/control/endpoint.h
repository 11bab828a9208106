/* SPDX-License-Identifier: Apache-2.0 */
/* The control socket as a file. Its path may be longer than a socket address.
 * Whoever holds the lock beside it, and nobody else, may create or remove it. */
#pragma once

#include <sys/types.h>

#include "protocol/base/error.h"

enum {
    /* Where a daemon that a client starts finds the lock, already taken. */
    HS_DAEMON_FD_LOCK = 3
};

/* These three return a descriptor. */

/* Blocking. -ESRCH if nobody listens there. */
int hs_endpoint_connect(const char *path, hs_error *err);

/* -EWOULDBLOCK if another process holds it. The lock lasts until every copy of the descriptor is closed. */
int hs_endpoint_lock(const char *path, hs_error *err);

/* Non-blocking. Replaces the socket that a dead daemon left. */
int hs_endpoint_listen(const char *path, mode_t mode, hs_error *err);

/* Removes the socket, and then the lock. */
void hs_endpoint_remove(const char *path);
