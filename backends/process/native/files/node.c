/* SPDX-License-Identifier: Apache-2.0 */
/* A node's times, permissions and path. */
#include "backends/process/native/files/node.h"

#include <inttypes.h>

#include "backends/process/native/kernel/clock.h"
#include "protocol/base/alloc.h"
#include "protocol/base/path.h"

void hs_node_mark_changed(hs_node *node) {
    node->changed = hs_timespec_from_ns(hs_realtime_ns());
}

void hs_node_mark_modified(hs_node *node) {
    hs_node_mark_changed(node);
    node->modified = node->changed;
}

bool hs_node_allows(const hs_node *node, int access) {
    int shift = node->is_users ? 6 : node->is_groups ? 3 : 0;
    return ((int)(node->mode >> shift) & access) == access;
}

static char *anonymous_path(const hs_node *node) {
    const char *kind = node->anonymous ? node->anonymous->ops->name : "closed";
    if (node->mode & S_IFMT)
        return hs_format("%s:[%" PRIu64 "]", kind, node->inode);
    return hs_format("anon_inode:[%s]", kind);
}

char *hs_node_path(const hs_node *node) {
    if (!node->parent)
        return node == hs_root() ? hs_strdup("/") : anonymous_path(node);

    const char *suffix = node->deleted ? " (deleted)" : "";
    size_t length = 0;
    for (const hs_node *step = node; step->parent; step = step->parent)
        length += 1 + strlen(step->name);
    char *path = hs_alloc(length + strlen(suffix) + 1, 1);
    memcpy(path + length, suffix, strlen(suffix) + 1);
    for (const hs_node *step = node; step->parent; step = step->parent) {
        length -= strlen(step->name);
        memcpy(path + length, step->name, strlen(step->name));
        path[--length] = '/';
    }
    return path;
}

char *hs_name_in_words(const hs_node *folder, const char *name) {
    HS_AUTO_FREE char *start = hs_node_path(folder);
    HS_AUTO_FREE char *path = hs_path_join(start, name);
    return hs_strdup(
        strcmp(path, hs_the_options.project) == 0 ? "." : hs_path_shorten(path, hs_the_options.project));
}
