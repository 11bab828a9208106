/* SPDX-License-Identifier: Apache-2.0 */
/* Stream and SOCK_SEQPACKET sockets. */
#pragma once

#include "backends/process/native/io/socket.h"

long hs_stream_send(hs_call *call, hs_socket *socket, hs_message *message);
long hs_stream_receive(hs_call *call, hs_socket *socket, hs_message *message);
bool hs_stream_has_room(const hs_socket *socket);

/* What SIOCOUTQ gives, as does its like for datagrams. */
size_t hs_stream_unsent(const hs_socket *socket);
