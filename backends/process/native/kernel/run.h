/* SPDX-License-Identifier: Apache-2.0 */
/* The main loop: runs the current thread until it needs the engine, serves it, and asks who is next. */
#pragma once

/* Returns, in the root host, when the trial has ended or has reached its start (start.h). */
void hs_run(void);
