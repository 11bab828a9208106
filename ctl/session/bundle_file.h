/* SPDX-License-Identifier: Apache-2.0 */
/* The file that a failure's bundle is written to, and the command that replays it. */
#pragma once

#include "ctl/session/session.h"

/* Writes into the bundle folder. Returns the path, which the caller frees, or NULL and the reason. */
char *hs_bundle_file_write(const hs_session *session, json_object *failure, hs_error *err);

/* Where to print a remark on a target. With JSON on standard output, that is standard error, after the
 * target's name. */
hs_printer *hs_begin_remark(hs_session *session, const char *target);

/* Names the file, unless path is NULL, and prints the command, with options after it. */
void hs_bundle_file_announce(hs_session *session, json_object *failure, const char *path,
                             const char *options);
