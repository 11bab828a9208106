/* SPDX-License-Identifier: Apache-2.0 */
/* Where each actor listens, and the ids of senders that are not actors. */
#pragma once

#include <netinet/in.h>

#include "backends/sim/actor/label.h"

typedef struct hs_addresses {
    struct sockaddr_in of[HS_ACTORS_MAX];
} hs_addresses;

/* list is one HOST:PORT for each actor, or the first of consecutive ports, with commas between. */
int hs_addresses_parse(const char *list, hs_addresses *ret, hs_error *err);

hs_actor_id hs_addresses_id(const hs_addresses *addresses, const struct sockaddr_in *sender);

/* False if id is neither an actor nor a sender's. */
bool hs_addresses_find(const hs_addresses *addresses, hs_actor_id id, struct sockaddr_in *ret);

hs_words hs_words_for_address(const struct sockaddr_in *address);
