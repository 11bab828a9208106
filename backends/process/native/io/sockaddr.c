/* SPDX-License-Identifier: Apache-2.0 */
/* Converts socket addresses to and from the guest's. */
#include "backends/process/native/io/sockaddr.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/netlink.h>
#include <string.h>

#include "backends/process/native/memory/guest.h"
#include "protocol/base/alloc.h"

enum {
    PATH_OFFSET = offsetof(struct sockaddr_un, sun_path),
    V6_BYTES_MIN = offsetof(struct sockaddr_in6, sin6_scope_id),
    V4_WORD = 3,
};

typedef union raw_address {
    struct sockaddr_storage any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
    struct sockaddr_nl netlink;
} raw_address;

struct in6_addr hs_ip_from_v4(in_addr_t v4) {
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), v4}};
}

in_addr_t hs_ip_to_v4(const struct in6_addr *ip) {
    return ip->s6_addr32[V4_WORD];
}

bool hs_ip_is_v4(const struct in6_addr *ip) {
    return IN6_IS_ADDR_V4MAPPED(ip);
}

bool hs_ip_is_any(const struct in6_addr *ip) {
    return hs_ip_is_v4(ip) ? ip->s6_addr32[V4_WORD] == INADDR_ANY : IN6_IS_ADDR_UNSPECIFIED(ip);
}

bool hs_ip_is_loopback(const struct in6_addr *ip) {
    return hs_ip_is_v4(ip) ? ntohl(ip->s6_addr32[V4_WORD]) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
                           : IN6_IS_ADDR_LOOPBACK(ip);
}

struct in6_addr hs_ip_loopback_like(const struct in6_addr *ip) {
    return hs_ip_is_v4(ip) ? hs_ip_from_v4(htonl(INADDR_LOOPBACK)) : in6addr_loopback;
}

hs_sockaddr hs_sockaddr_any(int family) {
    return (hs_sockaddr){.ip = family == AF_INET ? hs_ip_from_v4(INADDR_ANY) : in6addr_any};
}

static int parse_path(const struct sockaddr_un *raw, size_t size, hs_sockaddr *ret) {
    if (raw->sun_family != AF_UNIX || size > sizeof *raw)
        return -EINVAL;
    size -= PATH_OFFSET;
    ret->path_size = (uint8_t)(size > 0 && raw->sun_path[0] ? strnlen(raw->sun_path, size) : size);
    memcpy(ret->path, raw->sun_path, ret->path_size);
    return 0;
}

int hs_sockaddr_read(int family, bool takes_v4, uint64_t address, uint64_t size_word, hs_sockaddr *ret) {
    raw_address raw = {0};
    socklen_t size = (socklen_t)size_word;
    *ret = hs_sockaddr_any(family);
    if (size > sizeof raw.any || size < sizeof(sa_family_t))
        return -EINVAL;
    if (hs_guest_read(address, &raw, size) < 0)
        return -EFAULT;
    bool is_unspecified = raw.any.ss_family == AF_UNSPEC;
    if (is_unspecified && (family != AF_INET || size < sizeof raw.v4))
        return 1;
    if (takes_v4 && family == AF_INET6 && raw.any.ss_family == AF_INET)
        family = AF_INET;
    if (family == AF_UNIX)
        return parse_path(&raw.local, size, ret);
    if (family == AF_NETLINK)
        return size < sizeof raw.netlink || raw.any.ss_family != AF_NETLINK ? -EINVAL : 0;
    if (size < (family == AF_INET ? sizeof raw.v4 : V6_BYTES_MIN))
        return -EINVAL;
    if (raw.any.ss_family != family && !is_unspecified)
        return -EAFNOSUPPORT;
    ret->ip = family == AF_INET ? hs_ip_from_v4(raw.v4.sin_addr.s_addr) : raw.v6.sin6_addr;
    ret->port = ntohs(raw.v4.sin_port);
    return is_unspecified;
}

static socklen_t render(int family, const hs_sockaddr *name, raw_address *raw) {
    raw->any.ss_family = (sa_family_t)family;
    switch (family) {
    case AF_UNIX:
        memcpy(raw->local.sun_path, name->path, name->path_size);
        return PATH_OFFSET + name->path_size + (name->path[0] != '\0');
    case AF_NETLINK:
        raw->netlink.nl_pid = name->port;
        return sizeof raw->netlink;
    case AF_INET:
        raw->v4.sin_port = htons(name->port);
        raw->v4.sin_addr.s_addr = name->ip.s6_addr32[V4_WORD];
        return sizeof raw->v4;
    default:
        raw->v6.sin6_port = htons(name->port);
        raw->v6.sin6_addr = name->ip;
        return sizeof raw->v6;
    }
}

int hs_sockaddr_write(int family, const hs_sockaddr *name, uint64_t address, uint64_t size_address) {
    raw_address raw = {0};
    socklen_t size = name ? render(family, name, &raw) : 0;
    int room;
    if (HS_GUEST_GET(size_address, room) < 0)
        return -EFAULT;
    if (room < 0)
        return -EINVAL;
    int r = hs_guest_write(address, &raw, HS_MIN((socklen_t)room, size));
    return r < 0 ? r : HS_GUEST_PUT(size_address, size);
}

char *hs_sockaddr_text(const hs_sockaddr *name) {
    if (name->path_size > 0)
        return name->path[0] ? hs_strdup(name->path) : hs_format("@%s", name->path + 1);
    char ip[INET6_ADDRSTRLEN];
    if (hs_ip_is_v4(&name->ip))
        return hs_format("%s:%u", inet_ntop(AF_INET, &name->ip.s6_addr32[V4_WORD], ip, sizeof ip),
                         name->port);
    return hs_format("[%s]:%u", inet_ntop(AF_INET6, &name->ip, ip, sizeof ip), name->port);
}
