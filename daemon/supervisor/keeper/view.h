/* SPDX-License-Identifier: Apache-2.0 */
/* The view: the part of the host's files that a job sees, each at its real path. */
#pragma once

#include "protocol/base/value.h"

typedef struct hs_view_link {
    char *path;
    char *target;
} hs_view_link;

/* The members are arrays. No path in them passes through a link. */
typedef struct hs_view {
    char **shown;        /* files and whole folders, none within another */
    char **hidden;       /* these win over shown */
    char **passed;       /* folders that a path left by "..": they must exist, but may be empty */
    hs_view_link *links; /* met on the way to what is shown */
} hs_view;

extern const char *const hs_view_devices[];
extern const size_t hs_view_device_count;

void hs_view_done(hs_view *view);

/* Hide first, then show. */
void hs_view_hide(hs_view *view, const char *path);

/* Stops hiding whichever folders hold path, for something without which no job could run. */
void hs_view_spare(hs_view *view, const char *path);

/* Makes the absolute path lead where it does on the host. Returns a negative errno if it leads nowhere
 * there, and -EPERM if it leads to a place that no job may see. */
int hs_view_show(hs_view *view, const char *path);

/* Whether path is a file or folder that hs_view_show would accept. */
bool hs_view_could_show(const hs_view *view, const char *path);

/* Whether a real path is, or is within, something in shown. */
bool hs_view_covers(const hs_view *view, const char *path);

/* The view for Landlock, which can only allow: a folder with something hidden in it is listable, and its
 * other entries are readable. */
void hs_view_flatten(const hs_view *view, json_object *readable, json_object *listable);
