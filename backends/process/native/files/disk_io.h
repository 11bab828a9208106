/* SPDX-License-Identifier: Apache-2.0 */
/* The calls that reach a disk, and may meet its faults.
 *
 * A node has a disk only if the target lists a disk fault, and without one these calls do nothing. Those
 * that return a number give 0, a negative errno, or HS_AGAIN if the power has just gone. The caller then
 * returns that, and changes nothing. */
#pragma once

#include "backends/process/native/files/disk.h"

/* These two are only for a file that is on a disk. A write may lower *end, if that is full. */
int hs_disk_read(hs_node *file);
int hs_disk_write(const hs_node *file, uint64_t start, uint64_t *end);

int hs_disk_resize(const hs_node *file, uint64_t size);
int hs_disk_allocate(hs_node *file, uint64_t end);

/* These go round each change to a file's bytes or size. It has a slot. */
void hs_disk_before(hs_node *file, hs_change change);
void hs_disk_after(hs_node *file, hs_change change);

/* It is being mapped so that stores reach it. */
void hs_disk_watch(hs_node *file);

/* A name is about to be made or removed; with a second, renamed to that. */
int hs_disk_name(hs_node *folder, const char *name, hs_node *new_folder, const char *new_name);

/* A folder, or a range of a file. opened is what it was reached by, or NULL for a mapping. */
int hs_disk_sync(hs_node *node, hs_file *opened, uint64_t start, uint64_t end);

int hs_disk_sync_all(hs_disk *disk); /* accepts NULL */
