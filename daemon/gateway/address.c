/* SPDX-License-Identifier: Apache-2.0 */
/* Reads and classifies network addresses. */
#include "daemon/gateway/address.h"

#include <arpa/inet.h>

#include "protocol/base/containers.h"

static struct in6_addr mapped(struct in_addr address) {
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), address.s_addr}};
}

struct in6_addr hs_address_of(const struct sockaddr *peer) {
    return peer->sa_family == AF_INET ? mapped(((const struct sockaddr_in *)peer)->sin_addr)
                                      : ((const struct sockaddr_in6 *)peer)->sin6_addr;
}

bool hs_address_is_loopback(const struct in6_addr *address) {
    return IN6_IS_ADDR_LOOPBACK(address) ||
           (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == IN_LOOPBACKNET);
}

bool hs_address_parse(const char *text, struct in6_addr *ret) {
    text += strspn(text, " ");
    size_t length = strcspn(text, " ");
    if (text[length + strspn(text + length, " ")])
        return false;
    HS_AUTO_FREE char *bare = hs_strndup(text, length);
    struct in_addr old;
    if (inet_pton(AF_INET, bare, &old) != 1)
        return inet_pton(AF_INET6, bare, ret) == 1;
    *ret = mapped(old);
    return true;
}

int hs_address_parse_list(const char *list, struct in6_addr **addresses, hs_error *err) {
    HS_AUTO_FREE char *copy = hs_strdup(list ?: "");
    for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
        struct in6_addr address;
        if (hs_address_parse(item, &address))
            arrput(*addresses, address);
        else if (*item)
            return hs_error_say(err, -EINVAL, "'%.80s' is not an IP address", item);
    }
    return 0;
}
