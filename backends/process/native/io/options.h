/* SPDX-License-Identifier: Apache-2.0 */
/* What a socket's options are before any setsockopt. */
#pragma once

#include "backends/process/native/io/socket.h"

void hs_socket_options_init(hs_socket_options *options, bool is_tcp);
