/* SPDX-License-Identifier: Apache-2.0 */
/* The guest's file system: a tree of nodes in the world arena, laid over the host's files.
 *
 * A node is made when its name is first looked up. A folder's names come from three layers, of which the
 * first wins: its own entries, the engine's built-in files, and the host's folder. */
#pragma once

#include "backends/process/native/files/node.h"
#include "backends/process/native/files/store.h"

/* Makes the current machine's root. */
void hs_tree_boot(const struct hs_builtin *top);

/* The guest's own, with no name and no reference. Too many end the trial. */
hs_node *hs_node_new(mode_t mode);
hs_node *hs_node_ref(hs_node *node);
void hs_node_unref(hs_node *node); /* accepts NULL */

/* The node behind any open file. */
hs_node *hs_file_node(hs_file *file);

/* Gives it the name that its path shows, without entering it in folder. */
void hs_node_place(hs_node *node, hs_node *folder, const char *name);

/* NULL if there is none. */
hs_node *hs_folder_find(hs_node *folder, const char *name);

/* Whether the guest removed this name. */
bool hs_folder_hides(const hs_node *folder, const char *name);

/* Makes name lead to node, or to nothing if that is NULL. What it led to loses a link. */
void hs_folder_set(hs_node *folder, const char *name, hs_node *node);

/* Finds the folder, or makes it as if it had always been there. NULL if a file is in the way. */
hs_node *hs_folder_provide(hs_node *folder, const char *name);

typedef struct hs_listed {
    char name[NAME_MAX + 1];
    uint64_t inode;
    mode_t mode;
} hs_listed;

/* 0, or the errno with which the host refuses to list its part of the folder. */
int hs_folder_check_listing(hs_node *folder);

/* A sorted array without the dot entries. The caller frees it. */
hs_listed *hs_folder_list(hs_node *folder);
