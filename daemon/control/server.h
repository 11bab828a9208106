/* SPDX-License-Identifier: Apache-2.0 */
/* Accepts connections to the control socket. */
#pragma once

#include "daemon/service/service.h"

typedef struct hs_server hs_server;

/* Takes listen_fd, which must not block. */
hs_server *hs_server_new(struct ev_loop *loop, int listen_fd, hs_service *service);

/* Takes fd, a connection from a child of the daemon. */
void hs_server_adopt(hs_server *server, int fd, hs_rights rights);

/* Closes the listening socket. Those who are connected stay so. */
void hs_server_stop_listening(hs_server *server);

/* Call outside the loop, which it runs for up to a second so that clients can read their last answers. */
void hs_server_free(hs_server *server);
