/* SPDX-License-Identifier: Apache-2.0 */
/* The two ways of asking which network interfaces there are. */
#pragma once

#include "backends/process/native/io/socket.h"

long hs_interfaces_request(hs_socket *socket, hs_message *message);
long hs_interfaces_ioctl(unsigned request, uint64_t argument);
