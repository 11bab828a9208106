/* SPDX-License-Identifier: Apache-2.0 */
/* Which code cache a process may use.
 *
 * Caches are kept across trials and shared between processes, but the same address may hold other code
 * in another trial or process. So each cache records what it has seen at each executable range, and a
 * process whose mappings clash with that record moves to a cache where they do not. */
#pragma once

#include "protocol/base/error.h"

int hs_claims_init(hs_error *err);

/* The executable mappings of hs_own_space may have changed. */
void hs_claims_doubt(void);

/* Makes HS_CACHE one that suits hs_own_space and has room. True if addresses in it have become void. */
bool hs_claims_settle(void);
