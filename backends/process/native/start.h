/* SPDX-License-Identifier: Apache-2.0 */
/* A trial's start: the moment from which choices are made, and at which the snapshot is taken.
 *
 * Start 0 is the program's first request for a choice, or attempt to start a thread or process, before which
 * nothing can be chosen. With faults, it is the first system call. A cluster has no snapshot.
 * A program that gets to neither can still race with a signal's handler, and so offers:
 *   1       its first call that sets a timer with a signal
 * A runtime such as Java's or Node's has many threads long before it runs a line of the user's, so later
 * starts are offered too, and the default schedule runs up to them:
 *   2n      the first system call after the nth time that one of the user's files is opened
 *   2n + 1  the first attempt after that to start a thread or process
 * A start is passed over while a second process lives, since a snapshot holds one. None is offered after a
 * request, which would then always get the default. */
#pragma once

#include "backends/process/knowledge.h"
#include "backends/process/native/kernel/world.h"

void hs_start_boot(void);

/* The guest has opened a regular file of the host. */
void hs_start_note_file(const char *path);

/* Sees each system call before it is made. True if the start is here and the world is not yet racing. */
bool hs_start_is_reached(const hs_thread *thread, bool asks_for_choice);

/* What this trial has to offer, as costs from each start to now. */
void hs_start_report(hs_start_offer offers[HS_STARTS_MAX]);
