/* SPDX-License-Identifier: Apache-2.0 */
/* The ways in which an execution branches and ends. */
#include "backends/sim/scenario/stage.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "protocol/base/containers.h"
#include "protocol/base/text.h"

hs_stage *hs_stage_enter(hs_scene *scene, hs_site site, unsigned allowed) {
    static const char *const names[] = {
        [HS_CALLER_BUILD] = "build",
        [HS_CALLER_TEST] = "the test",
        [HS_CALLER_HANDLER] = "a handler",
        [HS_CALLER_TEST | HS_CALLER_HANDLER] = "the test or a handler",
    };
    hs_stage *stage = hs_stage_of(scene);
    hs_caller caller = !stage->is_built ? HS_CALLER_BUILD
                       : stage->running ? HS_CALLER_HANDLER
                                        : HS_CALLER_TEST;
    if (!(caller & allowed))
        hs_stage_refuse(stage, site, "this call belongs in %s, not in %s", names[allowed], names[caller]);
    return stage;
}

void hs_stage_refuse(hs_stage *stage, hs_site site, const char *format, ...) {
    char reason[HS_ERROR_BYTES_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    hs_error err;
    if (site.file)
        (void)hs_error_say(&err, -EINVAL, "%s:%d: %s", site.file, site.line, reason);
    else
        (void)hs_error_say(&err, -EINVAL, "scenario %s: %s", stage->name, reason);
    hs_channel_fail(stage->channel, &err);
}

void hs_stage_end(hs_stage *stage, hs_ending ending) {
    stage->ending = ending;
    longjmp(stage->exit, 1);
}

void hs_stage_cut_short(hs_stage *stage, uint64_t limit, const char *noun) {
    snprintf(stage->message, sizeof stage->message, "the limit of %" PRIu64 " %s%s", limit, noun,
             hs_plural(limit));
    hs_stage_end(stage, HS_ENDING_LIMIT);
}

static uint32_t ask(hs_stage *stage, hs_decision question) {
    if (arrlenu(stage->decider.made) == HS_STAGE_DECISIONS_MAX)
        hs_stage_cut_short(stage, HS_STAGE_DECISIONS_MAX, "decision");
    hs_stage_beat(stage);
    uint32_t option = hs_decider_decide(&stage->decider, question);
    if (option != 0)
        hs_log_choice(stage->trail, question.id, option);
    return option;
}

size_t hs_stage_decide(hs_stage *stage, uint64_t id, size_t options) {
    return options > 1 ? ask(stage, (hs_decision){.id = id, .options = (uint32_t)options}) : 0;
}

bool hs_stage_fork(hs_stage *stage) {
    return ask(stage, (hs_decision){.id = hs_stage_question(stage), .options = 2, .is_fork = true}) == 0;
}

uint64_t hs_stage_question(hs_stage *stage) {
    const hs_role *role = stage->running;
    return hs_fold(role ? hs_fold(role->id, role->runs) : 1, stage->questions++);
}
