/* SPDX-License-Identifier: Apache-2.0 */
/* The addresses that pause. There are few, so they are kept in no order. */
#include "backends/process/native/cpu/pauses.h"

#include "backends/process/native/cpu/cache.h"

hs_pauses *hs_the_pauses;

static const uint64_t *find(uint64_t pc) {
    HS_VECTOR_FOREACH(address, &hs_the_pauses->addresses)
        if (*address == pc)
            return address;
    return NULL;
}

void hs_pauses_add(uint64_t pc) {
    *HS_VECTOR_PUSH(HS_LASTING, &hs_the_pauses->addresses) = pc;
    hs_the_pauses->version++;
}

void hs_pauses_remove(uint64_t pc) {
    const uint64_t *found = find(pc);
    if (found)
        HS_VECTOR_REMOVE(&hs_the_pauses->addresses, (size_t)(found - hs_the_pauses->addresses.items), 1);
}

bool hs_pauses_hold(uint64_t pc) {
    return hs_the_pauses && find(pc);
}

bool hs_pauses_settle(uint64_t pc) {
    if (HS_CACHE->pauses_version != hs_the_pauses->version)
        HS_VECTOR_FOREACH(address, &hs_the_pauses->addresses)
            hs_cache_forget(*address, *address + 1);
    HS_CACHE->pauses_version = hs_the_pauses->version;
    return hs_the_pauses->everywhere || find(pc);
}
