/* SPDX-License-Identifier: Apache-2.0 */
/* Reads from a program which other files it needs in order to start. */
#pragma once

typedef struct hs_libraries {
    char **files;      /* an array: the interpreter and the shared libraries, as the program names them */
    char *search_path; /* RUNPATH or RPATH, or NULL */
    char *command;     /* what a `#!/usr/bin/env` line looks for on PATH, or NULL */
} hs_libraries;

/* Understands scripts and 64-bit ELF files, and finds nothing in anything else. found starts zeroed. */
void hs_libraries_read(const char *path, hs_libraries *found);
void hs_libraries_done(hs_libraries *found);
