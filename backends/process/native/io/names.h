/* SPDX-License-Identifier: Apache-2.0 */
/* The names that a machine's sockets hold. */
#pragma once

#include "backends/process/native/io/socket.h"
#include "backends/process/native/kernel/machine.h"

/* Enters a socket whose name is already settled, such as an accepted one. */
void hs_names_enter(hs_socket *socket);
void hs_names_leave(hs_socket *socket);

/* Whether another socket has a name that this one cannot share. */
bool hs_names_clash(const hs_socket *socket, const hs_sockaddr *name);

/* Gives name a port, or an abstract path, that is free: 0 or -EADDRINUSE. */
int hs_names_pick(const hs_socket *socket, hs_sockaddr *name);

/* The listening or datagram socket that gets a packet like from's, or NULL. A name in the file system is
 * found by its inode, which is otherwise 0. */
hs_socket *hs_names_find(const hs_socket *from, const hs_sockaddr *source, const hs_sockaddr *to,
                         uint64_t inode);

/* The same for an Internet address. */
hs_socket *hs_names_receiver(const hs_socket *from, const hs_sockaddr *source, const hs_sockaddr *to);

/* TIME_WAIT: an accepted socket is the first to finish writing, which keeps its port taken for a minute. A
 * reset frees the port, and since connections are not told apart, it does so whichever it strikes. */
void hs_names_linger(const hs_socket *socket);
void hs_names_note_reset(const hs_socket *socket);
void hs_names_lose_power(hs_machine *machine);
