/* SPDX-License-Identifier: Apache-2.0 */
/* Opens the shared object, gives it the table of calls, and catches each execution as it ends. */
#include "backends/sim/scenario/play.h"

#include <dlfcn.h>
#include <inttypes.h>

#include "backends/sim/parameters.h"
#include "backends/sim/scenario/acts.h"
#include "backends/sim/scenario/flow.h"
#include "backends/sim/scenario/graph.h"
#include "backends/sim/scenario/ports.h"
#include "protocol/base/text.h"

static const hs_site nowhere;

static const hs_scenario *open_scenario(hs_stage *stage, const char *path) {
    void *library;
    HS_STAGE_CALL(stage, LOAD, library = dlopen(path, RTLD_NOW | RTLD_LOCAL));
    if (!library)
        hs_stage_refuse(stage, nowhere, "cannot be loaded: %s", dlerror());
    const hs_scenario *declared = dlsym(library, "hairspring_scenario");
    if (!declared)
        hs_stage_refuse(
            stage, nowhere,
            "the symbol hairspring_scenario is missing; include <hairspring/scenario.h> and define "
            "`const hs_scenario hairspring_scenario`");
    if (declared->version != HS_SCENARIO_VERSION)
        hs_stage_refuse(stage, nowhere,
                        "hairspring_scenario.version is %" PRIu32
                        ", and this Hairspring reads version %d; set "
                        "it to HS_SCENARIO_VERSION and rebuild",
                        declared->version, HS_SCENARIO_VERSION);
    if (!declared->build || !declared->test)
        hs_stage_refuse(stage, nowhere, "hairspring_scenario.%s is NULL", declared->build ? "test" : "build");
    return declared;
}

/* Parameters are the same as a model's. */
static hs_model with_parameters_of(const hs_scenario *scenario) {
    hs_model model = {0};
    memcpy(model.parameters, scenario->parameters, sizeof model.parameters);
    return model;
}

static void set_parameters(hs_stage *stage, const hs_pair *params) {
    hs_model model = with_parameters_of(&stage->scenario);
    for (size_t i = 0; i < HS_PARAMETERS_MAX && model.parameters[i].name; i++)
        if (!model.parameters[i].value)
            hs_stage_refuse(stage, nowhere, "hairspring_scenario.parameters[%zu].value is NULL", i);
    hs_error err;
    if (hs_parameters_set(&model, params, &err) < 0)
        hs_stage_refuse(stage, nowhere, "%s", err.message);
}

json_object *hs_play_params(const hs_stage *stage) {
    hs_model model = with_parameters_of(&stage->scenario);
    return hs_parameters_to_value(&model);
}

const void *hs_play_load(hs_stage *stage, const char *path, const hs_pair *params) {
    static hs_scene_calls calls;
    hs_graph_offer(&calls);
    hs_acts_offer(&calls);
    hs_ports_offer(&calls);
    stage->scene.calls = &calls;

    const hs_scenario *declared = open_scenario(stage, path);
    stage->scenario = *declared;
    set_parameters(stage, params);
    HS_STAGE_CALL(stage, BUILD, stage->scenario.build(&stage->scene));
    hs_graph_finish(stage);
    return declared;
}

static void run_test(hs_stage *stage) {
    stage->ending = HS_ENDING_PASS;
    if (setjmp(stage->exit) == 0) {
        hs_flow_reset(stage);
        HS_STAGE_CALL(stage, TEST, stage->scenario.test(&stage->scene));
    }
    stage->trail->place = HS_SCENE_PLACE_OURS;
}

hs_ending hs_play(hs_stage *stage, hs_scene_counts *counts) {
    hs_log_start(stage->trail, ++counts->executions);
    hs_stage_count_step(stage);
    run_test(stage);
    counts->ticks_max = HS_MAX(counts->ticks_max, stage->ticks);
    if (stage->ending == HS_ENDING_DISCARD)
        hs_scene_counts_discard(counts, stage->ended_at.file, (uint64_t)stage->ended_at.line, stage->message);
    if (stage->ending == HS_ENDING_LIMIT && counts->cut_short++ == 0)
        hs_text_copy(counts->limit, sizeof counts->limit, stage->message);
    return stage->ending;
}
