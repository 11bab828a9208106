/* SPDX-License-Identifier: Apache-2.0 */
/* Cleans what a program's file says of its source, and ranks the frames. */
#include "backends/source/frames.h"

#include "backends/source/quote.h"
#include "protocol/base/alloc.h"
#include "protocol/base/path.h"
#include "protocol/base/text.h"

enum {
    TEXT_BYTES_MAX = 1024,
    LIBRARY_FRAMES_MAX = HS_FRAMES_MAX - 8,
};

static void set_clean(json_object *object, const char *key, const char *text) {
    HS_AUTO_FREE char *clean = NULL;
    if (text && text[0])
        clean = hs_text_clean(text, strnlen(text, TEXT_BYTES_MAX), HS_TEXT_LINE);
    hs_set_text(object, key, clean);
}

void hs_frames_set_path(const hs_frames *frames, json_object *object, const char *key, const char *path) {
    const char *rest = path && frames->project ? hs_text_after(path, frames->project) : NULL;
    set_clean(object, key, rest && rest[0] == '/' ? rest + 1 : path);
}

static hs_frame_rank rank_of(const hs_source_place *place) {
    if (!place->function)
        return HS_FRAME_UNNAMED;
    if (!place->is_users)
        return HS_FRAME_NAMED;
    return place->file ? HS_FRAME_USERS_SOURCE : HS_FRAME_USERS_NAMED;
}

void hs_frames_add(hs_frames *frames, const char *module, uint64_t offset, const hs_source_place *place) {
    HS_AUTO_VALUE json_object *frame = hs_new_object();
    set_clean(frame, "function", place->function);
    hs_frames_set_path(frames, frame, "file", place->file);
    hs_set(frame, "line", place->line ? json_object_new_uint64(place->line) : NULL);
    hs_frames_set_path(frames, frame, "module", module);
    hs_set_u64(frame, "offset", offset);
    hs_set_bool(frame, "library", !place->is_users);
    if (rank_of(place) == HS_FRAME_USERS_SOURCE && frames->location_rank < HS_FRAME_USERS_SOURCE) {
        HS_AUTO_FREE char *source = hs_quote_line(module, place);
        set_clean(frame, "source", source);
    }

    /* However deep the libraries go, the user's frames are the ones to keep. */
    if (hs_value_length(frames->list) < (place->is_users ? HS_FRAMES_MAX : LIBRARY_FRAMES_MAX))
        hs_push(frames->list, json_object_get(frame));
    if (rank_of(place) > frames->location_rank) {
        json_object_put(frames->location);
        frames->location = json_object_get(frame);
        frames->location_rank = rank_of(place);
    }
}

bool hs_frames_are_complete(const hs_frames *frames) {
    return hs_value_length(frames->list) == HS_FRAMES_MAX && frames->location_rank == HS_FRAME_USERS_SOURCE;
}

json_object *hs_frames_finish(hs_frames *frames) {
    json_object *stack = hs_new_object();
    hs_set(stack, "frames", HS_TAKE(frames->list));
    hs_set(stack, "location", HS_TAKE(frames->location));
    return stack;
}

void hs_frame_quote(json_object *frame, const char *project) {
    const char *file = hs_get_text(frame, "file", ""), *module = hs_get_text(frame, "module", NULL);
    HS_AUTO_FREE char *built = module ? hs_path_resolve(project, module) : NULL;
    HS_AUTO_FREE char *path = hs_path_resolve(project, file);
    hs_source_place place = {.file = path, .line = (unsigned)hs_get_u64(frame, "line", 0)};
    HS_AUTO_FREE char *source = hs_quote_line(built, &place);
    set_clean(frame, "source", source);
}
