/* SPDX-License-Identifier: Apache-2.0 */
/* Decides what a job needs to see. */
#pragma once

#include "daemon/supervisor/keeper/view.h"
#include "protocol/job/job.h"

/* Adds the system's folders and Hairspring's own to view, whose hidden paths are set. */
int hs_needs_show_system(hs_view *view, hs_error *err);

/* Then adds what is particular to job, and a sentence to warnings for each of `paths` that it may not
 * show. A program or model that is missing is left for the runner to report. */
int hs_needs_show_job(hs_view *view, const hs_job *job, json_object *warnings, hs_error *err);

/* hs_obstacle_check, for each file and folder that the job names. */
int hs_needs_check_obstacles(const hs_job *job, hs_error *err);
