/* SPDX-License-Identifier: Apache-2.0 */
/* The hashes by which a bundle tells whether the program has changed since it was written. */
#pragma once

#include "protocol/job/job.h"

/* Adds a fact for program, and one for each of the user's files that the trial with this detail ran or
 * read, or that the job's bundle names. */
void hs_inputs_describe(const hs_job *job, const char *program, json_object *detail, json_object *facts);
