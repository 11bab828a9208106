/* SPDX-License-Identifier: Apache-2.0 */
/* From a path to a node, by Linux's rules and with its errors. */
#pragma once

#include "backends/process/native/files/tree.h"

enum {
    HS_PATH_FOLLOW = 1 << 0, /* follow a link at the end */
    HS_PATH_CHANGE = 1 << 1, /* the last name is to be made or removed: a slash after it follows no link */
    HS_PATH_EMPTY = 1 << 2,  /* an empty path means the descriptor itself */
};

/* Where a path leads. The nodes are borrowed. */
typedef struct hs_place {
    hs_node *folder;
    char name[NAME_MAX + 1]; /* may be "." or "..", or empty for the root or a descriptor */
    hs_node *node;           /* NULL if folder has no such name */
    bool has_slash;          /* after the name */
} hs_place;

/* Whether the path ends in something other than a name that a folder could gain or lose. */
static inline bool hs_place_is_special(const hs_place *place) {
    return place->name[0] == '\0' || strcmp(place->name, ".") == 0 || strcmp(place->name, "..") == 0;
}

/* Succeeds if all but the last name exist. A relative path starts at folder_fd, which may be AT_FDCWD. */
int hs_path_walk(hs_process *process, int folder_fd, const char *path, unsigned flags, hs_place *ret);

/* The same for a path at an address of the calling guest. */
int hs_path_walk_guest(hs_call *call, int folder_fd, uint64_t address, unsigned flags, hs_place *ret);

/* Whether the path of a walk that returned r names something: r, -ENOENT, -ENOTDIR or 0. */
int hs_place_check(int r, const hs_place *place);

/* The node at a guest's path. Of at_flags, only AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH count. */
int hs_path_find(hs_call *call, int folder_fd, uint64_t address, int at_flags, hs_node **ret);

static inline unsigned hs_path_flags(int at_flags) {
    return (at_flags & AT_SYMLINK_NOFOLLOW ? 0 : HS_PATH_FOLLOW) |
           (at_flags & AT_EMPTY_PATH ? HS_PATH_EMPTY : 0);
}

/* Whether the guest may add a name to folder: 0, -ENOENT or -EACCES. */
int hs_folder_check_addition(const hs_node *folder);

/* What a symbolic link says. The caller frees it. */
char *hs_link_target(const hs_node *link);
