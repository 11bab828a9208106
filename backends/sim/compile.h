/* SPDX-License-Identifier: Apache-2.0 */
/* Compiles a .c target in the sandbox, unless the cache has it. */
#pragma once

#include "backends/sim/image.h"

/* Sets the image's bytes, and its digest, which is of the sources after preprocessing.
 * -EOPNOTSUPP if there is no compiler. */
int hs_compile(const hs_job *job, hs_image *image, hs_error *err);

/* Appends to an array the compiler and its arguments, less the output. It is to run in the project. */
int hs_compile_command(const hs_job *job, char ***arguments, hs_error *err);
