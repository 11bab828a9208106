/* SPDX-License-Identifier: Apache-2.0 */
/* The baseline for the sim explorer: a bare loop of random walks over a model's callbacks.
 * `restart MODEL.so LENGTH SEEDS STEPS` prints, for each seed, the steps to the first failure, or STEPS. */
#include <dlfcn.h>
#include <hairspring/model.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/base/rng.h"

static uint64_t search(const hs_model *model, void *state, uint64_t seed, uint64_t length,
                       uint64_t steps_max) {
    static hs_action items[256];
    hs_rng rng = {hs_mix(seed)};
    uint64_t steps = 0;
    while (steps < steps_max) {
        memset(state, 0, model->state_size);
        for (uint64_t depth = 0; depth < length && steps < steps_max; depth++) {
            hs_actions enabled = {.capacity = sizeof items / sizeof *items, .items = items};
            model->actions(state, &enabled);
            if (enabled.count == 0)
                break;
            hs_action action = items[hs_rng_below(&rng, enabled.count)];
            if (model->action_id)
                (void)model->action_id(state, action);
            model->apply(state, action);
            (void)model->signature(state);
            steps++;
            if (!model->properties[0].holds(state))
                return steps;
        }
    }
    return steps;
}

int main(int argc, char **argv) {
    void *library = argc == 5 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library)
        return EXIT_FAILURE;
    const hs_model *model = dlsym(library, "hairspring_model");
    void *state = malloc(model->state_size);
    for (uint64_t seed = 1; seed <= strtoull(argv[3], NULL, 10); seed++)
        printf("%" PRIu64 "\n",
               search(model, state, seed, strtoull(argv[2], NULL, 10), strtoull(argv[4], NULL, 10)));
    free(state);
    return EXIT_SUCCESS;
}
