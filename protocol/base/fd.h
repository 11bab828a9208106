/* SPDX-License-Identifier: Apache-2.0 */
/* Blocking reads and writes of descriptors and whole files. */
#pragma once

#include <sys/types.h>

#include "protocol/base/error.h"

/* Closes *fd if it is open, and sets it to -1. errno is kept. */
void hs_closep(int *fd);
#define HS_AUTO_CLOSE HS_CLEANUP(hs_closep)

/* Returns the bytes read, fewer than size only at the end of the input, or a negative errno. */
ssize_t hs_read_full(int fd, void *bytes, size_t size);
int hs_write_full(int fd, const void *bytes, size_t size);

/* Read to the end. The caller frees *ret, which has a NUL after its last byte. ret_size may be NULL.
 * More than bytes_max gives -EFBIG. name stands for the descriptor in messages. */
int hs_read_all(int fd, const char *name, size_t bytes_max, char **ret, size_t *ret_size, hs_error *err);
int hs_read_file(const char *path, size_t bytes_max, char **ret, size_t *ret_size, hs_error *err);

/* Makes a folder and its missing parents. */
int hs_make_folders(const char *path, mode_t mode, hs_error *err);
