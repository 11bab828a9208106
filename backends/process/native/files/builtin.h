/* SPDX-License-Identifier: Apache-2.0 */
/* The files that the engine itself provides: /dev, /proc, /sys and a few in /etc. */
#pragma once

#include <stdio.h>

#include "backends/process/native/files/node.h"

typedef struct hs_builtin hs_builtin;
struct hs_builtin {
    const char *name;
    mode_t mode;

    /* For a row that stands for numbered names: the lowest from least up that folder has, or -1. */
    int (*next_number)(const hs_node *folder, int least);

    const hs_builtin *children; /* ends with a row whose mode is 0 */
    bool is_opaque;             /* the folder has these children and no other */

    /* The contents of a file, or the target of a link. */
    const char *text;
    void (*print)(FILE *out, const hs_node *node);
    long (*write)(hs_call *call, const hs_node *node, hs_cursor *from); /* if the mode lets the guest write */

    /* For a link that leads straight to a node, which may have no path. NULL once that has gone. */
    hs_node *(*follow)(const hs_node *link);

    const hs_file_ops *device_ops;
    unsigned device_minor;
    const char *unsupported; /* what a device stands for, if opening it leaves the trial unrated */
};

#define HS_BUILTIN_FOLDER(folder_name, ...)                                                                  \
    {                                                                                                        \
        folder_name, S_IFDIR | 0555, .is_opaque = true, .children = (const hs_builtin[]) {                   \
            __VA_ARGS__, {                                                                                   \
                0                                                                                            \
            }                                                                                                \
        }                                                                                                    \
    }
#define HS_BUILTIN_FILE(file_name, ...)                                                                      \
    { file_name, S_IFREG | 0444, __VA_ARGS__ }
#define HS_BUILTIN_LINK(link_name, ...)                                                                      \
    { link_name, S_IFLNK | 0777, __VA_ARGS__ }

static inline bool hs_builtin_is_opaque(const hs_node *folder) {
    return folder->builtin && folder->builtin->is_opaque;
}

void hs_builtin_print_host_name(FILE *out, const hs_node *node);

/* NULL if folder has no such built-in name at the moment. */
const hs_builtin *hs_builtin_find(const hs_node *folder, const char *name);

/* An array of names. The caller frees it. */
char **hs_builtin_list(const hs_node *folder);

/* Completes the new node that folder has under name. */
void hs_builtin_adopt(hs_node *node, const hs_node *folder, const char *name);

/* The text of a file or a link, as it is now. The caller frees it. */
char *hs_builtin_text(const hs_node *node, size_t *ret_size);
