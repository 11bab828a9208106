/* SPDX-License-Identifier: Apache-2.0 */
/* Binding and reaching sockets, and what the guest tried to reach outside them. */
#pragma once

#include "backends/process/native/io/socket.h"
#include "protocol/base/value.h"

/* A port of 0, or an empty path, asks for a free one. */
int hs_network_bind(hs_process *process, hs_socket *socket, const hs_sockaddr *name);

/* A Unix socket with SO_PASSCRED and no name gets an abstract one as it connects or sends a datagram. */
int hs_network_name_sender(hs_socket *socket);

/* Settles where an Internet socket's packets go, and binds it if need be: 0 or an error. */
int hs_network_route(hs_socket *socket, hs_sockaddr *to);

/* The listening or datagram socket that from reaches at this name, or an error such as -ECONNREFUSED. */
int hs_network_find(hs_process *process, const hs_socket *from, const hs_sockaddr *to, hs_socket **ret);

/* The machine that has this address, unless it is the current one. */
struct hs_machine *hs_network_far_machine(const hs_sockaddr *to);

/* The address that from's packets to this one bear. */
hs_sockaddr hs_network_source(const hs_socket *from, const hs_sockaddr *to);

/* Adds "refused_connections" to a trial's detail. */
void hs_network_report(json_object *detail);
