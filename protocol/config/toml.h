/* SPDX-License-Identifier: Apache-2.0 */
/* TOML files as json-c trees whose values remember their lines. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/base/value.h"

enum {
    HS_TOML_BYTES_MAX = 1 << 20
};

/* name stands for the text in messages. Dates and times are refused: no key takes one. */
int hs_toml_parse(const char *name, const char *text, size_t size, json_object **ret, hs_error *err);

/* -ENOENT if there is no such file. */
int hs_toml_load(const char *path, json_object **ret, hs_error *err);

/* The line, from 1, of any value in such a tree; 0 for NULL. */
unsigned hs_toml_line(json_object *value);

/* Puts "name:line: " in front of what err holds, and returns its code. */
int hs_toml_blame(const char *name, json_object *culprit, hs_error *err);
