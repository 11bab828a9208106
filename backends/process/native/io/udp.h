/* SPDX-License-Identifier: Apache-2.0 */
/* What is particular to UDP. */
#pragma once

#include "backends/process/native/io/socket.h"
#include "backends/process/native/kernel/machine.h"

/* To another machine. */
long hs_udp_send(hs_machine *to, const hs_sockaddr *source, const hs_sockaddr *destination, hs_cursor *data);

/* Whether it drops what arrives. */
bool hs_udp_is_full(const hs_socket *socket);

/* What it sent has met a closed port. */
void hs_udp_refuse(hs_socket *socket);
