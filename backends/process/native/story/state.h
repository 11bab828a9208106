/* SPDX-License-Identifier: Apache-2.0 */
/* A story may be written in any host process, so it is kept in the world, as text. */
#pragma once

#include "backends/process/native/kernel/world.h"

typedef struct hs_story {
    HS_VECTOR(char *) steps;
    HS_VECTOR(char *) events;
    HS_VECTOR(struct hs_told_call) calls; /* of interludes.c */
    size_t worded_steps;                  /* answers that the program has put in its own words */
    char *bare_module;
    char *stack;  /* of a failure that came before the end */
    char *answer; /* of an errand */
    char *exited; /* the name of the running thread, once it has exited: its process may be gone */
} hs_story;

static inline hs_story *hs_the_story(void) {
    if (!hs_the_world->story)
        hs_the_world->story = HS_WORLD_NEW(hs_story);
    return hs_the_world->story;
}

static inline char *hs_story_keep(json_object *value) {
    return hs_arena_strdup(HS_WORLD, json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN));
}
