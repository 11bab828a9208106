/* SPDX-License-Identifier: Apache-2.0 */
/* What a trial wanted from the host's files, for its report. */
#pragma once

#include "backends/process/native/files/node.h"

/* The guest found nothing at the first name of path, which is relative to folder. */
void hs_usage_note_missing(const hs_node *folder, const char *path);

/* The host would not open this file or folder, as when Landlock stands in for namespaces. It counts as
 * missing. */
void hs_usage_note_refused(const hs_node *node);

/* The guest made this name, so it no longer misses it or anything under it. */
void hs_usage_note_made(const hs_node *folder, const char *name, mode_t mode);

/* The guest opened or ran a regular file. */
void hs_usage_note_input(hs_node *node);

/* Adds "missing_paths" and "inputs" to a trial's detail. */
void hs_files_report(json_object *detail);
