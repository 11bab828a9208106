/* SPDX-License-Identifier: Apache-2.0 */
/* Lists a thread's frames, and picks the one that a person wants to see. */
#include "backends/process/native/symbols/symbols.h"

#include "backends/process/native/symbols/go.h"
#include "backends/process/native/symbols/quote.h"
#include "backends/process/native/symbols/unwind.h"
#include "protocol/base/containers.h"
#include "protocol/base/path.h"
#include "protocol/base/text.h"

enum {
    TEXT_BYTES_MAX = 1024,
    LIBRARY_FRAMES_MAX = HS_FRAMES_MAX - 8,
};

/* How well a frame serves as the location. */
typedef enum rank {
    RANK_NONE,
    RANK_NAMED,
    RANK_USERS_NAMED,
    RANK_USERS_SOURCE,
} rank;

typedef struct description {
    const char *project;
    json_object *frames;
    json_object *location;
    rank location_rank;
    hs_module *sourceless; /* of the innermost frame of the user's that has no source file */
} description;

static void set_clean(json_object *object, const char *key, const char *text) {
    HS_AUTO_FREE char *clean = NULL;
    if (text && text[0])
        clean = hs_text_clean(text, strnlen(text, TEXT_BYTES_MAX), HS_TEXT_LINE);
    hs_set_text(object, key, clean);
}

static const char *relative_to(const char *project, const char *path) {
    const char *rest = path && project ? hs_text_after(path, project) : NULL;
    return rest && rest[0] == '/' ? rest + 1 : path;
}

static rank rank_of(const hs_place *place) {
    if (!place->function)
        return RANK_NONE;
    if (!place->is_users)
        return RANK_NAMED;
    return place->file ? RANK_USERS_SOURCE : RANK_USERS_NAMED;
}

static void add_frame(description *to, hs_module *module, uint64_t address, const hs_place *place) {
    Dwarf_Addr bias = 0;
    if (module)
        (void)dwfl_module_getelf(module->dwfl, &bias);

    HS_AUTO_VALUE json_object *frame = hs_new_object();
    set_clean(frame, "function", place->function);
    set_clean(frame, "file", relative_to(to->project, place->file));
    hs_set(frame, "line", place->line ? json_object_new_uint64(place->line) : NULL);
    set_clean(frame, "module", module ? relative_to(to->project, module->backing.path) : NULL);
    hs_set_u64(frame, "offset", address - bias);
    hs_set_bool(frame, "library", !place->is_users);
    if (rank_of(place) == RANK_USERS_SOURCE && to->location_rank < RANK_USERS_SOURCE) {
        HS_AUTO_FREE char *source = hs_quote_line(module, place);
        set_clean(frame, "source", source);
    }

    /* However deep the libraries go, the user's frames are the ones to keep. */
    if (hs_value_length(to->frames) < (place->is_users ? HS_FRAMES_MAX : LIBRARY_FRAMES_MAX))
        hs_push(to->frames, json_object_get(frame));
    if (rank_of(place) > to->location_rank) {
        json_object_put(to->location);
        to->location = json_object_get(frame);
        to->location_rank = rank_of(place);
    }
    if (place->is_users && !place->file && !to->sourceless)
        to->sourceless = module;
}

static bool is_complete(const description *stack) {
    return hs_value_length(stack->frames) == HS_FRAMES_MAX && stack->location_rank == RANK_USERS_SOURCE;
}

/* A Rust program built without -g still has the line table of its standard library. */
static const char *bare_path(const description *stack) {
    hs_module *module = stack->sourceless;
    if (!module || hs_go_is_module(module) ||
        (stack->location_rank == RANK_USERS_SOURCE && hs_source_has_lines(module)))
        return NULL;
    return relative_to(stack->project, module->backing.path);
}

json_object *hs_symbols_describe(const hs_registers *registers, const char *project) {
    HS_AUTO_ARRAY uint64_t *addresses = hs_unwind(hs_modules_refresh(), registers);
    description stack = {.project = project, .frames = hs_new_array()};
    for (size_t i = 0; i < arrlenu(addresses) && !is_complete(&stack); i++) {
        hs_module *module = hs_module_at(addresses[i]);
        if (!module) {
            add_frame(&stack, NULL, addresses[i], &(hs_place){0});
            continue;
        }
        const hs_place *places = hs_source_places(module, addresses[i]);
        HS_FOREACH(place, places)
            add_frame(&stack, module, addresses[i], place);
    }

    json_object *result = hs_new_object();
    hs_set(result, "frames", stack.frames);
    hs_set(result, "location", stack.location);
    set_clean(result, "bare", bare_path(&stack));
    return result;
}

void hs_symbols_quote_script(json_object *frame, const char *project) {
    const char *file = hs_get_text(frame, "file", "");
    HS_AUTO_FREE char *path = *file == '/' ? hs_strdup(file) : hs_path_join(project, file);
    hs_place place = {.file = path, .line = (unsigned)hs_get_u64(frame, "line", 0)};
    HS_AUTO_FREE char *source = hs_quote_line(NULL, &place);
    set_clean(frame, "source", source);
}
