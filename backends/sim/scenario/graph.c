/* SPDX-License-Identifier: Apache-2.0 */
/* Checks each part as it is added. A graph lasts as long as the process, and so do its copies of the names
 * and explanations, which build may have made up in a buffer. */
#include "backends/sim/scenario/graph.h"

#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    MEMBERS_MAX = 1024,
    ITEM_BYTES_MAX = 1 << 20,
    STATE_BYTES_MAX = 16 << 20,
};

#define FIND(stage, site, list, handle, noun)                                                                \
    ({                                                                                                       \
        if ((handle).id == 0 || (handle).id > arrlenu(list))                                                 \
            hs_stage_refuse(stage, site, "this %s has not been made; assign it in build first", noun);       \
        (list)[(handle).id - 1];                                                                             \
    })

/* Decisions are identified by names, so no two parts of a kind share one. */
#define CHECK_NAME(stage, site, list, new_name, is_rival, noun)                                              \
    do {                                                                                                     \
        if (!(new_name) || !*(new_name))                                                                     \
            hs_stage_refuse(stage, site, "a %s needs a name", noun);                                         \
        HS_FOREACH(other, list)                                                                              \
            if ((is_rival) && hs_text_is((*other)->name, new_name))                                          \
                hs_stage_refuse(stage, site, "there is already a %s named %s", noun, new_name);              \
    } while (0)

hs_pipe *hs_graph_pipe(hs_stage *stage, hs_site site, hs_stream stream) {
    return FIND(stage, site, stage->pipes, stream, "stream");
}

hs_cell *hs_graph_cell(hs_stage *stage, hs_site site, hs_snapshot snapshot) {
    return FIND(stage, site, stage->cells, snapshot, "snapshot");
}

static uint64_t fold_name(uint64_t id, const char *name) {
    do
        id = hs_fold(id, (uint8_t)*name);
    while (*name++);
    return id;
}

static void check_type(hs_stage *stage, hs_site site, const hs_item_type *type) {
    if (type->size == 0 || type->size > ITEM_BYTES_MAX)
        hs_stage_refuse(stage, site, "an item has %zu bytes; it must have from 1 to %d", type->size,
                        ITEM_BYTES_MAX);
}

static hs_node new_node(hs_scene *scene, hs_site site, const char *name, bool is_cluster, int members) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_BUILD);
    CHECK_NAME(stage, site, stage->groups, name, true, "process or cluster");
    if (members < 1 || members > MEMBERS_MAX)
        hs_stage_refuse(stage, site, "%s has %d members; it must have from 1 to %d", name, members,
                        MEMBERS_MAX);
    hs_group *group = HS_NEW(hs_group);
    *group = (hs_group){hs_strdup(name), is_cluster, members};
    arrput(stage->groups, group);
    return (hs_node){(uint32_t)arrlenu(stage->groups)};
}

static hs_stream new_stream(hs_scene *scene, hs_site site, const char *name, hs_ordering ordering,
                            hs_item_type type) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_BUILD);
    CHECK_NAME(stage, site, stage->pipes, name, true, "stream");
    check_type(stage, site, &type);
    if (ordering != HS_ORDERED && ordering != HS_UNORDERED)
        hs_stage_refuse(stage, site, "a stream is HS_ORDERED or HS_UNORDERED");
    hs_pipe *pipe = HS_NEW(hs_pipe);
    *pipe = (hs_pipe){.name = hs_strdup(name), .ordering = ordering, .type = type};
    arrput(stage->pipes, pipe);
    return (hs_stream){(uint32_t)arrlenu(stage->pipes), HS_UNADDRESSED};
}

static hs_snapshot new_snapshot(hs_scene *scene, hs_site site, hs_node node, const char *name,
                                hs_item_type type) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_BUILD);
    const hs_group *group = FIND(stage, site, stage->groups, node, "node");
    CHECK_NAME(stage, site, stage->cells, name, true, "snapshot");
    check_type(stage, site, &type);
    hs_cell *cell = HS_NEW(hs_cell);
    *cell = (hs_cell){.name = hs_strdup(name), .group = group, .type = type};
    for (int member = 0; member < group->members; member++)
        arrput(cell->versions, NULL);
    arrput(stage->cells, cell);
    return (hs_snapshot){(uint32_t)arrlenu(stage->cells)};
}

static hs_handler *add_handler(hs_stage *stage, hs_site site, hs_node node, hs_handler declared) {
    declared.group = FIND(stage, site, stage->groups, node, "node");
    CHECK_NAME(stage, site, stage->handlers, declared.name, (*other)->group == declared.group, "handler");
    if (!declared.on_item && !declared.on_tick)
        hs_stage_refuse(stage, site, "the function of %s is NULL", declared.name);
    if (declared.state_size > STATE_BYTES_MAX)
        hs_stage_refuse(stage, site, "the state of %s has %zu bytes, and the limit is %d", declared.name,
                        declared.state_size, STATE_BYTES_MAX);
    hs_handler *handler = HS_NEW(hs_handler);
    *handler = declared;
    handler->name = hs_strdup(declared.name);
    arrput(stage->handlers, handler);
    return handler;
}

static void add_input(hs_stage *stage, hs_handler *handler, hs_input declared) {
    const char *name = declared.pipe ? declared.pipe->name : declared.cell->name;
    HS_FOREACH(other, handler->inputs)
        if ((*other)->pipe == declared.pipe && (*other)->cell == declared.cell)
            hs_stage_refuse(stage, declared.site, "%s already takes %s", handler->name, name);
    hs_input *input = HS_NEW(hs_input);
    *input = declared;
    input->why = declared.why ? hs_strdup(declared.why) : NULL;
    input->handler = handler;
    input->index = arrlenu(handler->inputs);
    input->id = fold_name(declared.pipe != NULL, name);
    arrput(handler->inputs, input);
    if (input->pipe)
        arrput(input->pipe->readers, input);
}

const char *hs_graph_why(hs_stage *stage, hs_site site, const char *why) {
    if (!why || !*why)
        hs_stage_refuse(stage, site, "a decision point needs an explanation, for the trace");
    return why;
}

static void on_item(hs_scene *scene, hs_site site, hs_node node, const char *name, hs_item_fn function,
                    size_t state_size, hs_stream stream, bool in_any_order, const char *why) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_BUILD);
    hs_handler declared = {.name = name, .on_item = function, .state_size = state_size};
    hs_input input = {
        .pipe = hs_graph_pipe(stage, site, stream),
        .site = site,
        .why = in_any_order ? hs_graph_why(stage, site, why) : NULL,
    };
    add_input(stage, add_handler(stage, site, node, declared), input);
}

static hs_tick on_tick(hs_scene *scene, hs_site site, hs_node node, const char *name, hs_tick_fn function,
                       size_t state_size) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_BUILD);
    (void)add_handler(stage, site, node,
                      (hs_handler){.name = name, .on_tick = function, .state_size = state_size});
    return (hs_tick){(uint32_t)arrlenu(stage->handlers)};
}

static void takes_batch(hs_scene *scene, hs_site site, hs_tick tick, hs_stream stream, const char *why) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_BUILD);
    hs_handler *handler = FIND(stage, site, stage->handlers, tick, "tick");
    hs_pipe *pipe = hs_graph_pipe(stage, site, stream);
    add_input(stage, handler, (hs_input){.pipe = pipe, .site = site, .why = hs_graph_why(stage, site, why)});
}

static void takes_snapshot(hs_scene *scene, hs_site site, hs_tick tick, hs_snapshot snapshot,
                           const char *why) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_BUILD);
    hs_handler *handler = FIND(stage, site, stage->handlers, tick, "tick");
    hs_cell *cell = hs_graph_cell(stage, site, snapshot);
    if (cell->group->is_cluster && cell->group != handler->group)
        hs_stage_refuse(stage, site, "each member of %s has its own %s, so %s cannot take it; use a stream",
                        cell->group->name, cell->name, handler->group->name);
    add_input(stage, handler, (hs_input){.cell = cell, .site = site, .why = hs_graph_why(stage, site, why)});
}

void hs_graph_offer(hs_scene_calls *calls) {
    calls->new_node = new_node;
    calls->new_stream = new_stream;
    calls->new_snapshot = new_snapshot;
    calls->on_item = on_item;
    calls->on_tick = on_tick;
    calls->takes_batch = takes_batch;
    calls->takes_snapshot = takes_snapshot;
}

static void add_role(hs_handler *handler, int member) {
    hs_role role = {
        .handler = handler,
        .member = member,
        .id = fold_name(fold_name((uint64_t)member, handler->group->name), handler->name),
        .state = handler->state_size > 0 ? hs_alloc(1, handler->state_size) : NULL,
    };
    for (size_t i = 0; i < arrlenu(handler->inputs); i++)
        arrput(role.feeds, (hs_feed){0});
    arrput(handler->roles, role);
}

void hs_graph_finish(hs_stage *stage) {
    HS_FOREACH(handler, stage->handlers)
        for (int member = 0; member < (*handler)->group->members; member++)
            add_role(*handler, member);
    stage->is_built = true;
}
