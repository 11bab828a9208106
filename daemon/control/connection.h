/* SPDX-License-Identifier: Apache-2.0 */
/* One client's connection: turns frames into calls, and answers and events into frames. */
#pragma once

#include "daemon/service/service.h"

typedef struct hs_connection hs_connection;

/* Called from the loop when the connection is over. It should free the connection. */
typedef void hs_connection_ended(void *context, hs_connection *connection);

/* Takes fd. Returns NULL after telling a client that cannot be served why not. If given_rights is NULL, they
 * follow from who the client is. */
hs_connection *hs_connection_new(struct ev_loop *loop, int fd, hs_service *service,
                                 const hs_rights *given_rights, hs_connection_ended *ended, void *context);
void hs_connection_free(hs_connection *connection);

/* Sends an error that belongs to no call, and closes fd. */
void hs_connection_refuse(int fd, const hs_error *reason);

/* Sends an error that belongs to no call. */
void hs_connection_tell(hs_connection *connection, const hs_error *reason);

/* Ends the connection once the client has read what is waiting, or has had a second to. */
void hs_connection_wind_up(hs_connection *connection);

/* Keeps the socket open until this process exits, which is how its client learns that it has. */
void hs_connection_hold_until_exit(const hs_connection *connection);
