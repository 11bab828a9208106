/* SPDX-License-Identifier: Apache-2.0 */
/* Names a thread by its number, its process and its machine. */
#include "backends/process/native/story/names.h"

#include <inttypes.h>

#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/schedule/runner.h"
#include "backends/process/native/story/state.h"
#include "protocol/base/alloc.h"

static char *name_within_machine(const hs_thread *thread) {
    uint64_t number = thread->runner->number;
    const hs_process *process = thread->process;
    if (number == 0 && !hs_the_options.cluster)
        return hs_strdup("the main thread");
    if (thread->tid == process->pid)
        return hs_format("process %d (%s)", process->pid, thread->name);

    const hs_thread *leader = hs_thread_find(process->pid);
    bool is_named = leader && strcmp(leader->name, thread->name) != 0;
    HS_AUTO_FREE char *name = is_named ? hs_format("thread %" PRIu64 " (%s)", number, thread->name)
                                       : hs_format("thread %" PRIu64, number);
    return process == process->machine->process ? HS_TAKE(name)
                                                : hs_format("%s of process %d", name, process->pid);
}

char *hs_story_name(const hs_thread *thread) {
    if (thread->state == HS_THREAD_EXITED)
        return hs_the_options.flags & HS_TRIAL_EXPLAIN ? hs_strdup(hs_the_story()->exited)
                                                       : hs_format("thread %" PRIu64, thread->runner->number);
    HS_AUTO_FREE char *name = name_within_machine(thread);
    if (!hs_the_options.cluster)
        return HS_TAKE(name);
    return hs_format("%s on %s", name, thread->process->machine->name);
}

void hs_story_keep_name(const hs_thread *thread) {
    if (!(hs_the_options.flags & HS_TRIAL_EXPLAIN) || thread != hs_the_world->current)
        return;
    HS_AUTO_FREE char *name = hs_story_name(thread);
    hs_arena_free(hs_the_story()->exited);
    hs_the_story()->exited = hs_arena_strdup(HS_WORLD, name);
}
