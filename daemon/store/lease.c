/* SPDX-License-Identifier: Apache-2.0 */
/* The rules of a job's lease. jobs.c and lease_rows.c apply them to rows, one transaction at a time. */
#include "daemon/store/lease.h"

static bool is_held(const hs_lease *lease, hs_ticket ticket) {
    return lease->state == HS_LEASE_LEASED && lease->ticket.worker == ticket.worker &&
           lease->ticket.fence == ticket.fence;
}

static bool end(hs_lease *lease, hs_ticket ticket, hs_lease_state state) {
    if (!is_held(lease, ticket))
        return false;
    lease->state = state;
    lease->until_ms = 0;
    return true;
}

bool hs_lease_grant(hs_lease *lease, uint64_t worker, uint64_t until_ms) {
    if (lease->state != HS_LEASE_QUEUED)
        return false;
    lease->state = HS_LEASE_LEASED;
    lease->ticket = (hs_ticket){worker, lease->ticket.fence + 1};
    lease->until_ms = until_ms;
    return true;
}

bool hs_lease_renew(hs_lease *lease, hs_ticket ticket, uint64_t until_ms) {
    if (!is_held(lease, ticket))
        return false;
    if (until_ms > lease->until_ms)
        lease->until_ms = until_ms;
    return true;
}

bool hs_lease_complete(hs_lease *lease, hs_ticket ticket) {
    return end(lease, ticket, HS_LEASE_DONE);
}

bool hs_lease_fail(hs_lease *lease, hs_ticket ticket) {
    bool is_last = lease->failures + 1 >= HS_LEASE_ATTEMPTS_MAX;
    if (!end(lease, ticket, is_last ? HS_LEASE_GIVEN_UP : HS_LEASE_QUEUED))
        return false;
    lease->failures++;
    return true;
}

bool hs_lease_expire(hs_lease *lease, uint64_t now_ms) {
    return now_ms >= lease->until_ms && hs_lease_fail(lease, lease->ticket);
}

bool hs_lease_release(hs_lease *lease, hs_ticket ticket) {
    return end(lease, ticket, HS_LEASE_QUEUED);
}
