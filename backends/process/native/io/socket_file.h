/* SPDX-License-Identifier: Apache-2.0 */
/* Sending and receiving, for any kind of socket. */
#pragma once

#include "backends/process/native/io/socket.h"

long hs_socket_send(hs_call *call, hs_socket *socket, hs_message *message);
long hs_socket_receive(hs_call *call, hs_socket *socket, hs_message *message);
