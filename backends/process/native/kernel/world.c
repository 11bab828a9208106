/* SPDX-License-Identifier: Apache-2.0 */
/* The world's beginning, and finding its tasks. */
#include "backends/process/native/kernel/world.h"

hs_world *hs_the_world;
hs_options hs_the_options;

void hs_world_boot(void) {
    hs_arena_clear_world();
    hs_world *world = hs_the_world = HS_WORLD_NEW(hs_world);
    TAILQ_INIT(&world->threads);
    TAILQ_INIT(&world->processes);
    TAILQ_INIT(&world->futex_waiters);
    TAILQ_INIT(&world->timers);
    world->next_id = HS_GUEST_FIRST_PID;
    TAILQ_INIT(&world->machines);
    world->now_ns = HS_UPTIME_NS;
}

hs_process *hs_process_find(int pid) {
    hs_process *process;
    TAILQ_FOREACH(process, &hs_the_world->processes, link)
        if (process->pid == pid)
            break;
    return process;
}

hs_thread *hs_thread_find(int tid) {
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        if (thread->tid == tid)
            break;
    return thread;
}
