/* SPDX-License-Identifier: Apache-2.0 */
/* A loaded scenario: its graph, and the execution under way. The scene that user code is given is the first
 * member of one of these. Every list here is an array, which keeps its memory between executions. */
#pragma once

#include <hairspring/scenario.h>
#include <setjmp.h>

#include "backends/sim/scenario/decider.h"
#include "backends/sim/scenario/log.h"

enum {
    HS_UNADDRESSED = INT32_MIN, /* the member of a stream's plain handle */
    HS_STAGE_TICKS_MAX = 10000,
    HS_STAGE_DECISIONS_MAX = 1 << 16,
    HS_STAGE_ITEMS_MAX = 1 << 20,
    HS_STAGE_ITEM_BYTES_MAX = 256 << 20, /* of all that one execution sends and publishes */
    HS_STAGE_TEXT_BYTES = 400,
};

typedef struct hs_role hs_role;

typedef struct hs_group {
    const char *name;
    bool is_cluster;
    int members;
} hs_group;

/* An item on its way. */
typedef struct hs_parcel {
    uint32_t at;           /* in the stage's bytes */
    const hs_role *sender; /* NULL for the test */
} hs_parcel;

typedef struct hs_inbox {
    hs_parcel *waiting;
    size_t received; /* of a port: so many places at the front are spent */
    const hs_role *last_sender;
    bool has_sender;
    bool has_several_senders;
    bool has_several_handlers; /* among them; kept for a port only */
} hs_inbox;

typedef struct hs_pipe {
    const char *name;
    hs_ordering ordering;
    hs_item_type type;
    struct hs_input **readers;
    hs_inbox port; /* if it has no reader */
} hs_pipe;

/* What snapshots are taken of. */
typedef struct hs_cell {
    const char *name;
    const hs_group *group;
    hs_item_type type;
    const struct hs_handler *writer;
    uint32_t **versions; /* for each member, places in the stage's bytes */
} hs_cell;

/* A handler's stream or snapshot. */
typedef struct hs_input {
    struct hs_handler *handler;
    size_t index; /* among the handler's */
    hs_pipe *pipe;
    hs_cell *cell;
    hs_site site;
    const char *why; /* NULL if it is no decision point */
    uint64_t id;
} hs_input;

/* An input on one member. */
typedef struct hs_feed {
    hs_inbox inbox;
    hs_parcel *released;
    uint8_t *items; /* a copy of those, which stays put while the handler sends */
    bool is_shuffled;
    size_t version;
} hs_feed;

typedef struct hs_handler {
    const char *name;
    const hs_group *group;
    hs_item_fn on_item;
    hs_tick_fn on_tick;
    size_t state_size;
    hs_input **inputs;
    hs_role *roles;
} hs_handler;

/* A handler on one member. */
struct hs_role {
    const hs_handler *handler;
    int member;
    uint64_t id;
    void *state;
    hs_feed *feeds;
    uint64_t runs;
    bool is_ready;
};

/* An item for a handler that needs no decision. */
typedef struct hs_delivery {
    hs_role *role;
    hs_parcel parcel;
} hs_delivery;

typedef enum hs_ending {
    HS_ENDING_PASS,
    HS_ENDING_FAILURE,
    HS_ENDING_DISCARD,
    HS_ENDING_LIMIT,
} hs_ending;

typedef struct hs_stage {
    hs_scene scene;
    hs_scenario scenario;
    const char *name;
    hs_channel *channel;
    hs_trail *trail;
    hs_decider decider;
    uint64_t ticks_max;
    bool explains;

    /* A handle's id is an index in one of these, plus 1. */
    hs_group **groups;
    hs_pipe **pipes;
    hs_cell **cells;
    hs_handler **handlers;
    bool is_built;

    /* The execution. */
    jmp_buf exit;
    uint8_t *bytes;
    uint64_t parcels;
    hs_delivery *deliveries;
    hs_role **ready; /* those that could tick, the longest waiting first */
    hs_role *running;
    uint64_t ticks;
    uint64_t questions; /* that the test, or the running handler, has put */
    hs_site drained_at; /* no file unless a call has run every tick without a barrier */
    bool has_sent_since;
    uint8_t *scratch;
    uint8_t *expected; /* a copy of what the assertion under way waits for */

    /* How it ended. */
    hs_ending ending;
    hs_site ended_at;
    char identity[HS_IDENTITY_BYTES_MAX];
    char message[HS_STAGE_TEXT_BYTES];
} hs_stage;

static inline hs_stage *hs_stage_of(hs_scene *scene) {
    return HS_CONTAINER(scene, hs_stage, scene);
}

/* Makes a call into the scenario, and blames it for whatever happens until that returns. */
#define HS_STAGE_CALL(stage, where, call)                                                                    \
    do {                                                                                                     \
        uint64_t place_ = (stage)->trail->place;                                                             \
        (stage)->trail->place = HS_SCENE_PLACE_##where;                                                      \
        call;                                                                                                \
        (stage)->trail->place = place_;                                                                      \
    } while (0)

/* Where a call may be made. */
typedef enum hs_caller {
    HS_CALLER_BUILD = 1 << 0,
    HS_CALLER_TEST = 1 << 1,
    HS_CALLER_HANDLER = 1 << 2,
} hs_caller;

/* Checks that the caller is one of those allowed. */
hs_stage *hs_stage_enter(hs_scene *scene, hs_site site, unsigned allowed);

/* The scenario breaks the header's rules: ends the job with an error. */
HS_NORETURN HS_PRINTF(3, 4) void hs_stage_refuse(hs_stage *stage, hs_site site, const char *format, ...);

/* Ends the execution. */
HS_NORETURN void hs_stage_end(hs_stage *stage, hs_ending ending);
HS_NORETURN void hs_stage_cut_short(hs_stage *stage, uint64_t limit, const char *noun);

/* Gives a number below options. With one option there is no decision. */
size_t hs_stage_decide(hs_stage *stage, uint64_t id, size_t options);
bool hs_stage_fork(hs_stage *stage);

/* The id of the next decision that user code asks for. */
uint64_t hs_stage_question(hs_stage *stage);

/* Keeps our own work from being blamed on the scenario as a hang. Only for what an execution has a limit of,
 * or a real hang could go on for good. */
static inline void hs_stage_beat(hs_stage *stage) {
    stage->trail->heartbeat++;
}

static inline void hs_stage_count_step(hs_stage *stage) {
    stage->trail->steps++;
    hs_stage_beat(stage);
}
