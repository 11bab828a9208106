/* SPDX-License-Identifier: Apache-2.0 */
/* The end of a connection's file. */
#pragma once

#include "backends/process/native/io/socket.h"

void hs_connection_close(hs_socket *socket);
