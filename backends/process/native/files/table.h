/* SPDX-License-Identifier: Apache-2.0 */
/* What a process has of the file system: its descriptors, working directory, program and umask. */
#pragma once

#include "backends/process/native/files/tree.h"

/* The kernel's O_LARGEFILE, which F_GETFL shows and glibc defines as 0. */
enum {
    HS_O_LARGEFILE = 0100000
};

typedef struct hs_descriptor {
    hs_file *file; /* NULL if it is free */
    bool close_on_exec;
} hs_descriptor;

struct hs_files {
    HS_VECTOR(hs_descriptor) descriptors;
    int first_free; /* none below it is free */
    hs_node *cwd;
    hs_node *program;
    mode_t umask;
};

/* Whether some process has it as its program. */
bool hs_node_is_running(const hs_node *node);

/* Descriptors from this one up are not allowed. */
int hs_fd_limit(const hs_process *process);

/* The lowest free descriptor from least up, or -EMFILE. */
int hs_fd_find_free(const hs_process *process, int least);

/* Closes what fd named, and makes it name file, whose reference it takes over. */
void hs_fd_set(hs_process *process, int fd, hs_file *file, bool close_on_exec);

void hs_files_fork(const hs_process *parent, hs_process *child);
void hs_files_exec(hs_process *process); /* closes what is close-on-exec */
void hs_files_exit(hs_process *process);

/* Makes /proc/self/exe lead there, even once the file is renamed or removed. */
void hs_files_set_program(hs_process *process, hs_node *program);
