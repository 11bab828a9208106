/* SPDX-License-Identifier: Apache-2.0 */
/* Records the paths that a guest missed and the host files that it read. */
#include "backends/process/native/files/usage.h"

#include "backends/process/native/files/builtin.h"
#include "backends/process/native/start.h"
#include "backends/process/native/story/transcript.h"
#include "protocol/base/alloc.h"
#include "protocol/base/path.h"
#include "protocol/base/text.h"

enum {
    MISSING_PATHS_MAX = 64
};

static bool mirrors_host(const hs_node *folder) {
    return folder->is_original && !hs_builtin_is_opaque(folder);
}

static char *path_within(const hs_node *folder, const char *rest) {
    HS_AUTO_FREE char *start = hs_node_path(folder);
    return hs_format("%s/%s", folder->parent ? start : "", rest);
}

static void forget_missing(size_t index) {
    hs_arena_free(hs_tree()->missing_paths.items[index]);
    HS_VECTOR_REMOVE(&hs_tree()->missing_paths, index, 1);
}

static void remember_missing(const char *missing) {
    hs_transcript_host_file(missing, 0, NULL);
    for (size_t i = hs_tree()->missing_paths.count; i-- > 0;)
        if (hs_text_is(hs_tree()->missing_paths.items[i], missing))
            forget_missing(i);
    if (hs_tree()->missing_paths.count == MISSING_PATHS_MAX)
        forget_missing(0);
    *HS_VECTOR_PUSH(HS_WORLD, &hs_tree()->missing_paths) = hs_arena_strdup(HS_WORLD, missing);
}

void hs_usage_note_missing(const hs_node *folder, const char *path) {
    if (!mirrors_host(folder))
        return;
    HS_AUTO_FREE char *missing = path_within(folder, path);
    remember_missing(missing);
}

void hs_usage_note_refused(const hs_node *node) {
    remember_missing(node->host->path);
}

/* A tool that finds no folder of its own there, as rustup does, makes an empty one and then fails. */
static bool is_hidden_home(const hs_node *folder) {
    HS_AUTO_FREE char *path = hs_node_path(folder);
    return !folder->builtin && hs_text_is(path, hs_tree()->home) &&
           !hs_path_within(path, hs_the_options.project);
}

void hs_usage_note_made(const hs_node *folder, const char *name, mode_t mode) {
    if (!mirrors_host(folder) || (S_ISDIR(mode) && is_hidden_home(folder)))
        return;
    HS_AUTO_FREE char *made = path_within(folder, name);
    for (size_t i = hs_tree()->missing_paths.count; i-- > 0;) {
        const char *rest = hs_text_after(hs_tree()->missing_paths.items[i], made);
        if (rest && (*rest == '\0' || *rest == '/'))
            forget_missing(i);
    }
}

void hs_usage_note_input(hs_node *node) {
    if (node->host && !node->is_input) {
        *HS_VECTOR_PUSH(HS_WORLD, &hs_tree()->inputs) = node->host->path;
        hs_start_note_file(node->host->path);
        hs_transcript_host_file(node->host->path, node->host->size, &node->host->modified);
    }
    node->is_input = true;
}

void hs_files_report(json_object *detail) {
    json_object *missing = hs_set(detail, "missing_paths", hs_new_array());
    HS_VECTOR_FOREACH(path, &hs_tree()->missing_paths)
        hs_push(missing, hs_new_text(*path));
    json_object *inputs = hs_set(detail, "inputs", hs_new_array());
    HS_VECTOR_FOREACH(path, &hs_tree()->inputs)
        hs_push(inputs, hs_new_text(*path));
}
