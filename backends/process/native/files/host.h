/* SPDX-License-Identifier: Apache-2.0 */
/* The host's files, as the sandbox shows them: the lower layer of the guest's file system. Each is
 * examined once, remembered in lasting memory, and never written. */
#pragma once

#include <sys/stat.h>

#include "backends/process/native/memory/arena.h"

typedef struct hs_host_file hs_host_file;
struct hs_host_file {
    char *path;
    const char *name;
    bool examined;   /* until then, only the type in mode is known */
    mode_t mode;     /* 0 if there is no such file */
    bool is_users;   /* or the user is root */
    bool is_bundles; /* a bundle, or a folder of them; known once its own folder is listed */
    bool is_groups;  /* the user may read it as a member of its group */
    uint64_t size;
    struct timespec modified;
    char *target; /* of a symbolic link */

    HS_VECTOR(hs_host_file *) children; /* sorted by name */
    size_t misses;
    bool listed; /* children is complete */

    int fd;
    bool pinned;
};

void hs_host_init(void);
hs_host_file *hs_host_root(void);

/* NULL if there is none. */
hs_host_file *hs_host_child(hs_host_file *folder, const char *name);

/* Completes folder->children, or gives a negative errno. Any but EACCES ends the trial. */
int hs_host_list(hs_host_file *folder);

/* A descriptor to read a regular file by, or a negative errno. It is good until the next call, or for
 * ever if it is pinned. */
int hs_host_open(hs_host_file *file, bool pin);

/* Depends on the path alone, and is never the number of a file that the engine made. */
uint64_t hs_host_inode(const char *path);

/* The place of name among count sorted items that each begin with, or lead to, a name. */
size_t hs_name_search(const void *items, size_t count,
                      const char *(*name_at)(const void *items, size_t index), const char *name,
                      bool *ret_found);
