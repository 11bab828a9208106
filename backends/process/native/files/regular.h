/* SPDX-License-Identifier: Apache-2.0 */
/* The contents of regular files: the host's until they first change, and from then on a slot's. */
#pragma once

#include "backends/process/native/files/tree.h"

extern const hs_file_ops hs_regular_ops;

/* Each applies the seals and the limits on size, and returns 0 or a negative errno. */
int hs_regular_resize(hs_thread *thread, hs_node *node, uint64_t size);
int hs_regular_clear(hs_node *node, uint64_t start, uint64_t end);

/* may_write says that stores through a shared mapping may reach the file. */
int hs_regular_backing(hs_node *node, bool shared, bool may_write, hs_backing *ret);
