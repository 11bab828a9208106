/* SPDX-License-Identifier: Apache-2.0 */
/* Counts replies, by status and by how long they took. */
#include <math.h>

#include "daemon/gateway/http/internal.h"

const double hs_bucket_secs[HS_DURATION_BUCKETS] = {0.001, 0.005, 0.025, 0.1, 0.25, 1, 5, 15, 60, INFINITY};

void hs_tally_count(hs_tally *tally, unsigned status, ev_tstamp secs) {
    HS_ASSERT(status < HS_COUNT(tally->replies));
    tally->replies[status]++;
    size_t bucket = 0;
    while (secs > hs_bucket_secs[bucket])
        bucket++;
    tally->durations[bucket]++;
    tally->total_secs += HS_MAX(secs, 0);
}
