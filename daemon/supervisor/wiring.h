/* SPDX-License-Identifier: Apache-2.0 */
/* What the daemon and the keeper share. docs/internals.md gives their messages. */
#pragma once

/* The descriptors that a keeper starts with. */
enum {
    HS_KEEPER_FD_RUNNER = 3, /* the runner's socket to the daemon, to be handed on */
    HS_KEEPER_FD_DAEMON = 4, /* when it closes, the job is killed */
    HS_KEEPER_FD_FIRST_FREE = 5,
};
