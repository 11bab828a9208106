/* SPDX-License-Identifier: Apache-2.0 */
/* What happens to the sockets of a connection, whether or not they are on one machine. */
#pragma once

#include "backends/process/native/io/socket.h"

enum {
    HS_CONNECTION_END_EVENTS = POLLIN | POLLRDNORM | POLLOUT | POLLWRNORM | POLLRDHUP | POLLHUP | POLLERR
};

void hs_connection_join(hs_socket *first, hs_socket *second);
void hs_connection_reset(hs_socket *socket, int error);
void hs_connection_end(hs_socket *socket, bool reads, bool writes);
bool hs_connection_backlog_is_full(const hs_socket *listener);

/* Makes the socket that listener will hand out for a connection to this name; and wakes both sides. */
hs_socket *hs_connection_admit(hs_socket *listener, const hs_sockaddr *to);
void hs_connection_announce(hs_socket *listener, hs_socket *client);
