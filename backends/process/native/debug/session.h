/* SPDX-License-Identifier: Apache-2.0 */
/* What gdb has been told and has asked for. It is shared by all hosts, and served by the one that holds
 * the debugged process. Threads and processes are kept by id, since they may end at any time. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* The protocol's own numbers. */
enum {
    HS_GDB_NO_SIGNAL = 0,
    HS_GDB_SIGINT = 2,
    HS_GDB_SIGTRAP = 5,
};

typedef struct hs_watchpoint {
    uint64_t address;
    uint64_t size;
    uint64_t digest; /* of what was there when it was last looked at */
} hs_watchpoint;

typedef struct hs_gdb {
    int pid;          /* 0 until the first stop */
    int stopped_tid;  /* the thread that the latest stop named */
    int signal;       /* and its signal */
    int selected_tid; /* whose registers are read */
    bool omits_acks;
    HS_VECTOR(hs_watchpoint) watchpoints;

    /* How it last resumed. Every thread runs as the schedule says, whatever gdb believes. */
    int stepping_tid;
    int alone_tid; /* gdb believes that only this one runs, and must hear of no other */
} hs_gdb;

typedef enum hs_gdb_wish {
    HS_GDB_STAY,
    HS_GDB_RESUME,
    HS_GDB_DETACH,
    HS_GDB_LEAVE,
} hs_gdb_wish;

/* Answers gdb's commands until it wishes for something other than to stay. */
hs_gdb_wish hs_gdb_serve(hs_gdb *gdb);

/* NULL unless it is a live thread of the debugged process. */
hs_thread *hs_gdb_thread(const hs_gdb *gdb, int tid);
