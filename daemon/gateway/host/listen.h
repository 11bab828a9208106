/* SPDX-License-Identifier: Apache-2.0 */
/* The gateway's listening socket, which the daemon holds so that it outlives a gateway that dies. */
#pragma once

#include "protocol/base/error.h"

/* addr is HOST:PORT, where HOST is an IP address or localhost. Returns a socket that is bound to it but
 * does not listen yet. */
int hs_listen_bind(const char *addr, hs_error *err);

bool hs_listen_is_loopback(int fd);

/* Whether the socket belongs to another network namespace than this process's. */
bool hs_listen_is_foreign(int fd);

/* HOST:PORT, which the caller frees. */
char *hs_listen_name(int fd);
