/* SPDX-License-Identifier: Apache-2.0 */
/* Socket addresses, in one form for every family. */
#pragma once

#include <netinet/in.h>
#include <sys/un.h>

#include "protocol/base/macro.h"

typedef struct hs_sockaddr {
    struct in6_addr ip; /* an IPv4 address is mapped into it */
    uint16_t port;
    uint8_t path_size; /* of a Unix socket's name, which is abstract if it starts with a NUL */
    char path[sizeof(((struct sockaddr_un *)0)->sun_path) + 1];
} hs_sockaddr;

/* The address of an unbound socket of this family. */
hs_sockaddr hs_sockaddr_any(int family);

/* Reads a guest's struct sockaddr for a socket of this family. Gives 0, an error, or 1 for AF_UNSPEC, which
 * AF_INET reads like its own. With takes_v4, AF_INET6 does so with AF_INET. */
int hs_sockaddr_read(int family, bool takes_v4, uint64_t address, uint64_t size, hs_sockaddr *ret);

/* Stores as much as fits, and then the whole size in the guest's socklen_t. NULL stores nothing but 0. */
int hs_sockaddr_write(int family, const hs_sockaddr *name, uint64_t address, uint64_t size_address);

struct in6_addr hs_ip_from_v4(in_addr_t v4);
in_addr_t hs_ip_to_v4(const struct in6_addr *ip);

bool hs_ip_is_v4(const struct in6_addr *ip);
bool hs_ip_is_any(const struct in6_addr *ip);
bool hs_ip_is_loopback(const struct in6_addr *ip);

/* 127.0.0.1 or ::1, whichever is of the same version as ip. */
struct in6_addr hs_ip_loopback_like(const struct in6_addr *ip);

/* "127.0.0.1:80", "[::1]:80", a path, or "@name". The caller frees it. */
char *hs_sockaddr_text(const hs_sockaddr *name);

static inline bool hs_sockaddr_same_path(const hs_sockaddr *a, const hs_sockaddr *b) {
    return a->path_size == b->path_size && memcmp(a->path, b->path, a->path_size) == 0;
}
