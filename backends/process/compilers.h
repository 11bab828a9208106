/* SPDX-License-Identifier: Apache-2.0 */
/* Compilers and build tools. A trial's writes are thrown away, so a command that builds what it tests does
 * so in every trial, and the search spends its preemptions on the compiler. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A code for the tool that a process starts as, or 0 if it is none. Each argument ends in a NUL. */
uint64_t hs_compiler_find(const char *path, const char *arguments, size_t arguments_size);

/* What to tell the user, or NULL for any other code. The caller frees it. */
char *hs_compiler_warning(uint64_t code);
