/* SPDX-License-Identifier: Apache-2.0 */
/* Starting, saving and restoring the descriptors and the file system. The engine owns both: host files are
 * only ever read, by explicit offset, and everything that a guest writes stays in memory. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* Once, before anything else. */
int hs_files_init(hs_error *err);

/* Starts the current machine's file system if it has none, dropping whatever earlier worlds left outside
 * the arena, and gives its first process a working directory and descriptors 0 (empty), 1 and 2 (the output).
 * home, which may be NULL, is made if the sandbox does not show it. */
int hs_files_boot(hs_process *first, const char *cwd, const char *home, hs_error *err);

/* Go with hs_arena_save_world and hs_arena_restore_world, after them, for what lies outside the arena.
 * Restoring makes no system call if the trial wrote no file. */
void hs_files_save(void);
void hs_files_restore(void);

/* Reads a file as the trial left it, as hs_read_file does. -ENOENT unless the guest wrote to it. */
int hs_files_read_written(const char *absolute_path, size_t bytes_max, char **ret, size_t *ret_size);
