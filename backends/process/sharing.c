/* SPDX-License-Identifier: Apache-2.0 */
/* A rate's interval assumes that trials are independent. So where the data is seen to matter, each trial gets
 * its own, unless starting the program is so slow that a few must share. */
#include "backends/process/sharing.h"

enum {
    BLOCK_TRIALS_MAX = 256,
    ROUND_TRIALS = 256,               /* the starts take turns in each round, as in a search */
    START_TICKS_AFFORDABLE = 5000000, /* for each trial */
};

void hs_sharing_learn(hs_sharing *sharing, const hs_trial_request *request, const hs_trial_result *result) {
    if (request->index != 0)
        return;
    sharing->baseline_ticks = sharing->baseline_ticks ?: result->steps;
    sharing->data_steers |= result->steps != sharing->baseline_ticks;
}

static uint64_t block_size(const hs_sharing *sharing, const hs_learning *learning, bool data_matters) {
    if (learning->start_count == 0)
        return 1;
    if (!data_matters)
        return BLOCK_TRIALS_MAX;
    uint64_t affordable = HS_MAX(START_TICKS_AFFORDABLE, learning->courses[learning->start_count - 1].ticks);
    uint64_t size = 1;
    while (size < BLOCK_TRIALS_MAX && sharing->baseline_ticks / size > 2 * affordable)
        size *= 2;
    return size;
}

void hs_sharing_plan(const hs_sharing *sharing, const hs_learning *learning, hs_trial_request *request,
                     json_object *sweep) {
    bool data_matters = sharing->data_steers || learning->data_matters;
    uint64_t block = block_size(sharing, learning, data_matters);
    request->index = ROUND_TRIALS + request->seed % ROUND_TRIALS;
    request->data_seed = request->seed - request->seed % block;
    request->start = hs_learning_start(learning, request->index);
    if (block == 1)
        request->flags |= HS_TRIAL_ALONE;
    if (!sweep)
        return;
    hs_set_u64(sweep, "trials_per_data_seed", block);
    hs_set_bool(sweep, "data_matters", data_matters);
}
