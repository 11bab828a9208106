/* SPDX-License-Identifier: Apache-2.0 */
/* A history file as an entry of `histories`: its bytes, or its path if they would not fit in a call. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/base/value.h"

/* name is a path, or - for standard input. A large input that is no regular file is copied to a temporary
 * one, whose path is added to the array *copies. */
int hs_upload_open(const char *name, size_t bytes_max, char ***copies, json_object **ret, hs_error *err);

/* Removes the files, and frees the array. */
void hs_upload_remove_copies(char **copies);
