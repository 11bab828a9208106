/* SPDX-License-Identifier: Apache-2.0 */
/* TCP between two machines. A socket that has an endpoint has no peer. */
#pragma once

#include "backends/process/native/io/socket.h"
#include "backends/process/native/kernel/machine.h"

/* Starts the handshake of a socket that is HS_SOCKET_CONNECTING, and knows both its addresses. */
void hs_tcp_connect(hs_socket *socket, hs_machine *far);

/* The rest are for a socket with an endpoint. */

/* Bytes that are written and not yet with the receiver. */
size_t hs_tcp_unsent(const hs_socket *socket);

/* Whether a write would not wait. */
bool hs_tcp_has_room(const hs_socket *socket);

/* Takes one segment of at most size bytes. Gives its size, or -EFAULT. */
int hs_tcp_send(hs_socket *socket, hs_cursor *data, size_t size);

/* How many of the available bytes a read gets. */
size_t hs_tcp_read_size(const hs_socket *socket, size_t available);

/* The program has read some bytes; has changed an option; has shut down its writes. */
void hs_tcp_note_read(const hs_socket *socket);
void hs_tcp_note_options(const hs_socket *socket);
void hs_tcp_finish(const hs_socket *socket);

/* The endpoint goes on alone, until it has sent what is left, or a reset if it aborts. */
void hs_tcp_close(hs_socket *socket, bool aborts);

/* A machine loses power, and tells nobody. */
void hs_tcp_forget(hs_machine *machine);

/* Whether a machine has a connection to reset; and resets some, both ends at once. Gives how many. */
bool hs_tcp_is_connected(const hs_machine *machine);
size_t hs_tcp_reset_some(hs_machine *machine, hs_rng *rng);
