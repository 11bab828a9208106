/* SPDX-License-Identifier: Apache-2.0 */
/* Opening files for the engine's own ends: to run them, to map them, or as input. */
#pragma once

#include "backends/process/native/files/node.h"
#include "backends/process/native/memory/backing.h"

/* Makes a copy of bytes the standard input. */
void hs_files_give_input(hs_process *process, const void *bytes, size_t size);

/* Opens a file for execveat, with its checks and its errors. *held, which may be NULL, trades its
 * reference for one to the file's node. */
int hs_files_open_program(hs_process *process, int folder_fd, const char *path, int flags, hs_node **held,
                          hs_backing *ret);

/* For mmap of a descriptor, with its checks and its errors. /dev/zero gives 1 and leaves *ret alone. */
int hs_files_backing(hs_process *process, int fd, int prot, bool shared, hs_backing *ret);

/* A shared mapping is being made writable. */
void hs_files_allow_stores(const hs_backing *backing);

/* For msync, with offsets in the file. Returns what a handler does. */
int hs_files_sync_mapped(const hs_backing *backing, uint64_t start, uint64_t end);

/* Zeroed memory for a shared anonymous mapping: 0 or -ENOMEM. */
int hs_files_shared_memory(uint64_t size, hs_backing *ret);
