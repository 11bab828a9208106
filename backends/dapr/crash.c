/* SPDX-License-Identifier: Apache-2.0 */
/* Crashes the app: between two deliveries, or in the middle of one of its calls. */
#include "backends/dapr/app.h"
#include "backends/dapr/sidecar.h"

void hs_dapr_crash(hs_dapr_sidecar *sidecar) {
    hs_dapr_app_kill();
    sidecar->is_app_killed = true;
    sidecar->crashes++;
}

void hs_dapr_after_effect(hs_dapr_sidecar *sidecar, const char *deed) {
    const hs_dapr_message *message = sidecar->in_hand;
    if (message && !sidecar->is_app_killed &&
        hs_dapr_fault_fires(&sidecar->faults, HS_DAPR_CRASH_MID_DELIVERY, message->number,
                            "the app crashes after %s, so %s is delivered again", deed, message->name))
        hs_dapr_crash(sidecar);
}
