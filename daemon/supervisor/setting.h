/* SPDX-License-Identifier: Apache-2.0 */
/* The small text files of /proc and of cgroups. folder is a descriptor, as for openat. */
#pragma once

#include <stdint.h>

/* Returns a negative errno on failure. */
int hs_write_setting(int folder, const char *name, const char *value);

/* The caller frees it. A file that cannot be read, as when its process has gone, is empty. */
char *hs_read_setting(int folder, const char *name);

/* The number on the line of text that starts with key and a blank, or 0. */
uint64_t hs_setting_number(const char *text, const char *key);
