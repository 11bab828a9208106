/* SPDX-License-Identifier: Apache-2.0 */
/* The sandbox's second layer: children of the coordinator that may hold the user's code.
 * docs/sandbox.md says what they can and cannot do.
 *
 * The caller is single-threaded, reaps no child that it did not start itself, and has no request open on
 * HS_RUNNER_FD_HOST, which these calls use. A child inherits the caller's mappings, so mark those that it
 * must not see (other executors' boards) MADV_DONTFORK. A child can reopen for writing any file that it is
 * handed, so hand it a sealed memory file, never a file of the cache. */
#pragma once

#include "protocol/base/error.h"

typedef enum hs_profile {
    HS_PROFILE_SIM,      /* may write in $TMPDIR, which is its own and goes with it */
    HS_PROFILE_ENGINE,   /* likewise, and may signal its children at every level of the sandbox */
    HS_PROFILE_HERMIT,   /* may also trace, mount and make namespaces; needs terms.namespaces */
    HS_PROFILE_COMPILER, /* may write in options.scratch, which is also its $TMPDIR */
} hs_profile;

typedef struct hs_confine_options {
    hs_profile profile;
    const int *fds; /* become the child's 0, 1, 2 and so on, -1 giving /dev/null; all others are closed */
    size_t fd_count;
    const char *scratch; /* from hs_scratch_new; for the compiler only */
} hs_confine_options;

typedef struct hs_confined hs_confined;

/* Like fork: returns 0 in the child, which is confined by then, has default signal handling and keeps the
 * working directory; and 1 in the parent, with *ret set. A child that cannot be confined says why on its
 * descriptor 2 and exits with HS_CONFINE_EXIT_FAILED. The child and its descendants die with the caller. */
int hs_confine_fork(const hs_confine_options *options, hs_confined **ret, hs_error *err);

enum {
    HS_CONFINE_EXIT_FAILED = 125
};

/* A pidfd, borrowed, that polls readable once the child has ended. */
int hs_confined_fd(const hs_confined *child);

/* Kills the child, if it still runs, and all its descendants; frees it; and returns its wait status.
 * Ask the keeper for `limits` after this call to learn whether a limit was the cause. */
int hs_confined_end(hs_confined *child);

/* A new empty folder that the coordinator and one compiler share. The compiler is not trusted, so open
 * what it left with O_NOFOLLOW | O_NONBLOCK, after hs_confined_end. Freeing removes the folder. */
int hs_scratch_new(char **ret, hs_error *err);
void hs_scratch_free(char *path);
HS_DEFINE_CLEANUP(char *, hs_scratch_free)
