/* SPDX-License-Identifier: Apache-2.0 */
/* A file, folder or link of the guest's. tree.h makes and frees them. */
#pragma once

#include "backends/process/native/files/file.h"
#include "backends/process/native/files/host.h"
#include "backends/process/native/kernel/machine.h"

enum {
    HS_BLOCK_BYTES = 4096,
    HS_NODES_MAX = 1 << 18,
};

/* The minor numbers of the simulated devices. */
enum {
    HS_DEVICE_DISK = 1,
    HS_DEVICE_BUILTIN,
    HS_DEVICE_ANONYMOUS,
};

typedef struct hs_node hs_node;

typedef struct hs_entry {
    char *name;
    hs_node *node; /* NULL once removed, which hides the name in the lower layers */
} hs_entry;

struct hs_node {
    uint64_t inode;
    mode_t mode;
    bool is_users;  /* else root's */
    bool is_groups; /* likewise */
    uint32_t links;
    uint32_t references; /* from open files, working directories and the nodes below */
    uint64_t size;
    struct timespec accessed, modified, changed;

    /* Where it was last given a name. */
    hs_node *parent;
    char *name;
    bool deleted;

    hs_host_file *host; /* the lower layer of a folder; the bytes of a file that has no slot */
    const struct hs_builtin *builtin;
    hs_file *anonymous; /* the pipe, socket or such that this node stands for, while that is open */
    struct hs_locks *locks;
    struct hs_disk *disk; /* NULL unless a disk fault can reach it */
    union {
        struct {                         /* a folder */
            HS_VECTOR(hs_entry) entries; /* sorted */
            bool is_original;            /* it was there before the guest started */
        };
        struct { /* a regular file */
            struct hs_slot *slot;
            struct hs_unsynced *unsynced;
            uint64_t allocated_bytes; /* by fallocate, which may be past the size */
            uint32_t sync_errors;
            uint32_t writers; /* the open files that keep it from being run */
            int seals;
            bool is_input;
            bool is_linkable;    /* although it has no link: O_TMPFILE */
            bool host_is_shared; /* a shared mapping shows the host's bytes */
        };
        char *target; /* a symbolic link */
    };
    /* Under /proc: the process or thread, and the descriptor. */
    int id;
    int number;
};

typedef struct hs_file_system {
    const char *home;
    uint64_t last_inode;
    size_t node_count;
    struct hs_store *store;
    HS_VECTOR(char *) missing_paths;
    HS_VECTOR(const char *) inputs;
} hs_file_system;

static inline hs_file_system *hs_tree(void) {
    return hs_the_world->file_system;
}

/* Each machine has a tree of its own. */
static inline hs_node *hs_root(void) {
    return hs_here()->root;
}

/* Whether the guest has all of access: R_OK, W_OK and X_OK. */
bool hs_node_allows(const hs_node *node, int access);

/* Its contents, or only its attributes, have just changed. */
void hs_node_mark_modified(hs_node *node);
void hs_node_mark_changed(hs_node *node);

/* As /proc/self/fd shows it. The caller frees it. */
char *hs_node_path(const hs_node *node);

/* The path of a name for a report, from the project if it lies there. The caller frees it. */
char *hs_name_in_words(const hs_node *folder, const char *name);
