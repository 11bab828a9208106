/* SPDX-License-Identifier: Apache-2.0 */
/* Makes and describes a TCP socket. */
#include "daemon/gateway/host/listen.h"

#include <netdb.h>

#include "daemon/gateway/address.h"
#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

static int resolve(const char *addr, struct addrinfo **ret, hs_error *err) {
    const char *colon = strrchr(addr, ':');
    uint64_t port;
    if (colon && colon > addr && hs_text_to_u64(colon + 1, 10, &port) == 0 && port <= UINT16_MAX) {
        size_t brackets = addr[0] == '[' && colon[-1] == ']';
        HS_AUTO_FREE char *host = hs_strndup(addr + brackets, (size_t)(colon - addr) - 2 * brackets);
        const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                       .ai_socktype = SOCK_STREAM};
        if (getaddrinfo(hs_text_is(host, "localhost") ? "127.0.0.1" : host, colon + 1, &hints, ret) == 0)
            return 0;
    }
    return hs_error_say(err, -EINVAL, "'%.80s' is not an IP address and a port, such as 127.0.0.1:7878",
                        addr);
}

int hs_listen_bind(const char *addr, hs_error *err) {
    struct addrinfo *found = NULL;
    int r = resolve(addr, &found, err);
    if (r < 0)
        return r;
    HS_AUTO_CLOSE int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) < 0)
        r = hs_error_set(err, -errno, "listen on %s", addr);
    freeaddrinfo(found);
    return r < 0 ? r : HS_TAKE_FD(fd);
}

static struct sockaddr_in6 own_address(int fd) {
    struct sockaddr_in6 address = {0};
    (void)getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return address;
}

bool hs_listen_is_loopback(int fd) {
    struct sockaddr_in6 own = own_address(fd);
    struct in6_addr address = hs_address_of((struct sockaddr *)&own);
    return hs_address_is_loopback(&address);
}

/* 0 before Linux 5.14. */
static uint64_t network_of(int fd) {
    uint64_t cookie = 0;
    (void)getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    return cookie;
}

bool hs_listen_is_foreign(int fd) {
    HS_AUTO_CLOSE int own = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return network_of(fd) != network_of(own);
}

char *hs_listen_name(int fd) {
    struct sockaddr_in6 own = own_address(fd);
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    (void)getnameinfo((struct sockaddr *)&own, sizeof own, host, sizeof host, port, sizeof port,
                      NI_NUMERICHOST | NI_NUMERICSERV);
    return hs_format(own.sin6_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}
