/* SPDX-License-Identifier: Apache-2.0 */
/* Datagram sockets. */
#pragma once

#include "backends/process/native/io/socket.h"

int hs_datagram_connect(hs_process *process, hs_socket *socket, const hs_sockaddr *to);
void hs_datagram_set_peer(hs_socket *socket, hs_socket *peer);
long hs_datagram_send(hs_call *call, hs_socket *socket, hs_message *message);
long hs_datagram_receive(hs_call *call, hs_socket *socket, hs_message *message);

/* Takes the first packet, which must be there, as one message. */
long hs_datagram_take(hs_socket *socket, hs_message *message);
bool hs_datagram_has_room(const hs_socket *socket);
size_t hs_datagram_unsent(const hs_socket *socket);
void hs_datagram_close(hs_socket *socket);
