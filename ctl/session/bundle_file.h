/* SPDX-License-Identifier: Apache-2.0 */
/* The files that bundles are read from and written to, and the command that replays one. */
#pragma once

#include "ctl/session/session.h"
#include "protocol/bundle/bundle.h"

/* input is a file, - for standard input, or a stored hash. */
int hs_bundle_file_read(hs_session *session, const char *input, hs_bundle **ret, hs_error *err);

/* Sets *ret to a sorted array of the paths of the .hairspring files in a folder and below. -ENOENT if it has
 * none. */
int hs_bundle_files_list(const char *folder, char ***ret, hs_error *err);

/* Writes into the bundle folder. Returns the path, which the caller frees, or NULL and the reason. */
char *hs_bundle_file_write(const hs_session *session, json_object *failure, hs_error *err);

/* Where to print a remark on a target. With a report for programs on standard output, that is standard error,
 * after the target's name. */
hs_printer *hs_begin_remark(hs_session *session, const char *target);

/* Names the file, unless path is NULL, and prints the command, with options after it. */
void hs_bundle_file_announce(hs_session *session, json_object *failure, const char *path,
                             const char *options);
