/* SPDX-License-Identifier: Apache-2.0 */
/* Lists a stack's frames, as in docs/output.md, and picks the one that a person wants to see. */
#pragma once

#include "backends/source/lines.h"
#include "protocol/base/value.h"

enum {
    HS_FRAMES_MAX = 32
};

/* How well a frame serves as the location. */
typedef enum hs_frame_rank {
    HS_FRAME_UNNAMED,
    HS_FRAME_NAMED,
    HS_FRAME_USERS_NAMED,
    HS_FRAME_USERS_SOURCE,
} hs_frame_rank;

/* Starts with a project and an empty list. */
typedef struct hs_frames {
    const char *project; /* files under it are named relative to it */
    json_object *list;
    json_object *location; /* the innermost frame of the best rank */
    hs_frame_rank location_rank;
} hs_frames;

/* Innermost first. module is the path of the file that has the code at offset, or NULL. */
void hs_frames_add(hs_frames *frames, const char *module, uint64_t offset, const hs_source_place *place);

/* Whether no further frame could change anything. */
bool hs_frames_are_complete(const hs_frames *frames);

/* Moves the list and the location into a new object, as "frames" and "location". */
json_object *hs_frames_finish(hs_frames *frames);

/* Sets a path that is safe to show, as a frame has it. */
void hs_frames_set_path(const hs_frames *frames, json_object *object, const char *key, const char *path);

/* Adds "source" to a frame by its file and line, and by its module if it has one. */
void hs_frame_quote(json_object *frame, const char *project);
