/* SPDX-License-Identifier: Apache-2.0 */
/* A stranger's id holds its address, so it needs no table, and means the same in every process. */
#include "backends/sim/actor/spawn/addresses.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    PORT_BITS = 16,
    STRANGER_BIT = 48
};

static int parse_one(const char *text, struct sockaddr_in *ret, hs_error *err) {
    HS_AUTO_FREE char *host = hs_strndup(text, strcspn(text, ":"));
    const char *rest = text + strlen(host);
    uint64_t port;
    *ret = (struct sockaddr_in){.sin_family = AF_INET};
    if (inet_pton(AF_INET, host, &ret->sin_addr) != 1 || !*rest || hs_text_to_u64(rest + 1, 10, &port) < 0 ||
        port > UINT16_MAX)
        return hs_error_say(err, -EINVAL,
                            "--addr: '%.80s' is not an IPv4 address and port, such as 127.0.0.1:3000", text);
    if (ret->sin_addr.s_addr == htonl(INADDR_ANY))
        return hs_error_say(err, -EINVAL,
                            "--addr: actors know each other by address, so 0.0.0.0 will not do");
    ret->sin_port = htons((uint16_t)port);
    return 0;
}

/* Port 0 stays, for the kernel to replace. */
static int count_up(hs_addresses *addresses, hs_error *err) {
    size_t first = ntohs(addresses->of[0].sin_port);
    if (first + hs_system.count - 1 > UINT16_MAX)
        return hs_error_say(err, -EINVAL, "--addr: %zu ports from %zu go past the last", hs_system.count,
                            first);
    for (size_t i = 1; i < hs_system.count; i++) {
        addresses->of[i] = addresses->of[0];
        addresses->of[i].sin_port = htons((uint16_t)(first ? first + i : 0));
    }
    return 0;
}

int hs_addresses_parse(const char *list, hs_addresses *ret, hs_error *err) {
    HS_AUTO_FREE char *copy = hs_strdup(list);
    size_t count = 0;
    for (char *rest = copy, *item; (item = strsep(&rest, ",")); count++)
        if (count < hs_system.count && parse_one(item, &ret->of[count], err) < 0)
            return -EINVAL;
    if (count == 1)
        return count_up(ret, err);
    if (count != hs_system.count)
        return hs_error_say(err, -EINVAL,
                            "--addr has %zu addresses for %zu actor%s; give one, or one for each", count,
                            hs_system.count, hs_plural(hs_system.count));
    return 0;
}

hs_actor_id hs_addresses_id(const hs_addresses *addresses, const struct sockaddr_in *sender) {
    for (size_t i = 0; i < hs_system.count; i++)
        if (addresses->of[i].sin_addr.s_addr == sender->sin_addr.s_addr &&
            addresses->of[i].sin_port == sender->sin_port)
            return i;
    return UINT64_C(1) << STRANGER_BIT | (uint64_t)ntohl(sender->sin_addr.s_addr) << PORT_BITS |
           ntohs(sender->sin_port);
}

bool hs_addresses_find(const hs_addresses *addresses, hs_actor_id id, struct sockaddr_in *ret) {
    if (id < hs_system.count)
        *ret = addresses->of[id];
    else
        *ret = (struct sockaddr_in){AF_INET, htons((uint16_t)id), {htonl((uint32_t)(id >> PORT_BITS))}};
    return id < hs_system.count || id >> STRANGER_BIT == 1;
}

hs_words hs_words_for_address(const struct sockaddr_in *address) {
    hs_words words;
    char host[INET_ADDRSTRLEN];
    snprintf(words.text, sizeof words.text, "%s:%d",
             inet_ntop(AF_INET, &address->sin_addr, host, sizeof host), ntohs(address->sin_port));
    return words;
}
