/* SPDX-License-Identifier: Apache-2.0 */
/* Starting a daemon for a client that found none. */
#pragma once

#include "protocol/control/places.h"

/* Starts program on places->own_socket, and returns once it is listening there. -EWOULDBLOCK if another
 * daemon is starting or stopping there. */
int hs_launch_daemon(const char *program, const hs_places *places, hs_error *err);
