/* SPDX-License-Identifier: Apache-2.0 */
/* Network addresses. IPv4 ones are held in their IPv6 form, so that each has one spelling. */
#pragma once

#include <netinet/in.h>

#include "protocol/base/error.h"

struct in6_addr hs_address_of(const struct sockaddr *peer);
bool hs_address_is_loopback(const struct in6_addr *address);

/* Numbers only, with no port. Spaces around it are skipped. */
bool hs_address_parse(const char *text, struct in6_addr *ret);

/* Appends to an array those of a list with commas between, which may be NULL. */
int hs_address_parse_list(const char *list, struct in6_addr **addresses, hs_error *err);
