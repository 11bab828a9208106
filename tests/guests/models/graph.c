/* SPDX-License-Identifier: Apache-2.0 */
/* A model that walks one of the graphs that tests/graphs.py writes to graphs.inc, in each shape that a state
 * can have. With turns above 1 each step also turns a dial that nothing reads, so its positions are
 * symmetric. */
#include <hairspring/model.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WORD,
    PAIR,
    QUAD,
    WIDE,
    OWNING,
    REFUSING
};
enum {
    REFUSED = 255
};

static const struct graph {
    int shape;
    size_t starts;
    unsigned bad, wanted, final, goal, other_goal, outside;
    struct {
        size_t count;
        uint8_t targets[4];
    } nodes[16];
} graphs[] =
    {
#include "graphs.inc"
},
  *graph;

typedef struct place {
    uint8_t node, dial;
} place;

static int64_t number, turns = 1;
static size_t offset; /* at the state's end, so that all of it must be copied and hashed */

static place *place_of(const void *state) {
    return graph->shape == OWNING ? *(place *const *)state : (place *)((char *)state + offset);
}

static void init(void *state, size_t index) {
    if (graph->shape == OWNING)
        *(place **)state = malloc(sizeof(place));
    *place_of(state) = (place){(uint8_t)index, 0};
}

static void actions(const void *state, hs_actions *enabled) {
    for (size_t i = 0; i < graph->nodes[place_of(state)->node].count; i++)
        hs_offer(enabled, i << 8 | graph->nodes[place_of(state)->node].targets[i]);
}

static void apply(void *state, hs_action action) {
    place *at = place_of(state);
    *at = (place){(uint8_t)action, (uint8_t)((at->dial + 1) % turns)};
}

static bool try_apply(void *state, hs_action action) {
    apply(state, action);
    return (uint8_t)action != REFUSED;
}

static void clone(void *copy, const void *state) {
    init(copy, 0);
    *place_of(copy) = *place_of(state);
}

static void release(void *state) {
    free(place_of(state));
}

static uint64_t hash(const void *state) {
    return (uint64_t)place_of(state)->dial << 8 | place_of(state)->node;
}

static void canonicalize(void *state) {
    place_of(state)->dial = 0;
}

#define TEST(name, nodes)                                                                                    \
    static bool name(const void *state) {                                                                    \
        return (nodes) >> place_of(state)->node & 1;                                                         \
    }
TEST(is_good, ~graph->bad)
TEST(is_wanted, graph->wanted)
TEST(is_final, graph->final)
TEST(is_goal, graph->goal)
TEST(is_other_goal, graph->other_goal)
TEST(is_inside, ~graph->outside)

static void action_label(const void *state, hs_action action, char *text, size_t size) {
    snprintf(text, size, "Go(%d)", (uint8_t)action);
}

static const char *configure(hs_model *model) {
    static const size_t sizes[] = {
        [WORD] = 2, [PAIR] = 11, [QUAD] = 32, [WIDE] = 9000, [OWNING] = 8, [REFUSING] = 8};
    graph = &graphs[number];
    offset = sizes[graph->shape] - sizeof(place);
    model->state_size = sizes[graph->shape];
    model->initial_count = graph->starts;
    model->within_boundary = graph->outside ? is_inside : NULL;
    if (graph->shape == REFUSING)
        model->try_apply = try_apply;
    else
        model->apply = apply;
    if (graph->shape == OWNING) {
        model->clone = clone;
        model->free = release;
        model->hash = hash;
    }
    return NULL;
}

const hs_model hairspring_model = {
    .version = HS_MODEL_VERSION,
    .init = init,
    .actions = actions,
    .properties = {{"bad", is_good},
                   {"wanted", is_wanted, HS_SOMETIMES},
                   {"goal", is_goal, HS_EVENTUALLY},
                   {"other goal", is_other_goal, HS_EVENTUALLY}},
    .action_label = action_label,
    .parameters = {{"graph", &number, 0, sizeof graphs / sizeof *graphs - 1}, {"turns", &turns, 1, 3}},
    .configure = configure,
    .canonicalize = canonicalize,
    .is_final = is_final,
};
