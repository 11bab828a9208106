/* SPDX-License-Identifier: Apache-2.0 */
/* A machine has its own processes, files, sockets, clocks and randomness. A process target has one. */
#pragma once

#include <netinet/in.h>

#include "backends/process/native/kernel/world.h"
#include "protocol/job/cluster.h"

/* A machine's CLOCK_MONOTONIC read local_ns at the true time true_ns, and has gained at a steady rate since.
 */
typedef struct hs_machine_clock {
    uint64_t true_ns;
    uint64_t local_ns;
    int64_t gain_ppm;
    uint64_t realtime_offset_ns;
    hs_waitq jump_queue; /* woken when the date is set */
} hs_machine_clock;

typedef struct hs_machine {
    TAILQ_ENTRY(hs_machine) link;
    const char *name;
    uint64_t id; /* a hash of the name */
    hs_machine_role role;
    json_object *setup; /* its part of a cluster's; NULL for a process target */
    in_addr_t address;  /* in network order; 0 for none */

    hs_process *process; /* of its command, while that lives */
    size_t process_count;
    uint64_t boots;
    uint64_t ticks;
    hs_timer restart;
    bool is_stopping;
    bool lacks_power;
    bool is_paused;

    hs_machine_clock clock;
    hs_rng data_rng;
    HS_VECTOR(char) unfinished_lines[2]; /* of a cluster's output */
    struct hs_node *root;
    struct hs_disk *disk;
    struct hs_segments *segments; /* of System V; NULL until first used */
    struct hs_network *network;   /* of io/; NULL until first used */
    LIST_HEAD(, hs_endpoint) endpoints;
    uint64_t connections_begun;

    uint64_t open_faults; /* a bit for each kind that it may get now */
    struct hs_offers *offers;
} hs_machine;

/* What becomes of a trial as its machines come and go. */
typedef struct hs_course {
    /* The machine's command is about to end by itself. False ends the trial, with that status. */
    bool (*exited)(hs_machine *machine, int wait_status);
    /* It was killed or lost power, and its last process has gone. */
    void (*stopped)(hs_machine *machine);
} hs_course;

#define HS_EACH_MACHINE(machine)                                                                             \
    for (hs_machine * (machine) = TAILQ_FIRST(&hs_the_world->machines); (machine);                           \
         (machine) = TAILQ_NEXT(machine, link))

/* That of the running thread, or of the timer that is firing. */
static inline hs_machine *hs_here(void) {
    return hs_the_world->machine;
}

/* The current machine's seeded randomness, which is apart from the scheduler's. */
void hs_machine_seed(uint64_t seed);
void hs_machine_random(void *bytes, size_t size);
