/* SPDX-License-Identifier: Apache-2.0 */
/* execve. The host process stays, and only the guest's half of its memory is replaced. */
#include <fcntl.h>
#include <limits.h>

#include "backends/process/native/files/table.h"
#include "backends/process/native/kernel/alarm.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/host.h"
#include "backends/process/native/kernel/process.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/memory/guest.h"
#include "backends/process/native/memory/loader.h"
#include "backends/process/native/memory/regions.h"

enum {
    STRING_BYTES_MAX = 128 << 10
};

static int read_strings(uint64_t list, size_t bytes_max, hs_strings *into) {
    static char text[STRING_BYTES_MAX];
    for (uint64_t address; list; list += sizeof address) {
        if (HS_GUEST_GET(list, address) < 0)
            return -EFAULT;
        if (!address)
            break;
        long length = hs_guest_read_text(address, text, sizeof text);
        if (length < 0)
            return length == -EFAULT ? -EFAULT : -E2BIG;
        hs_strings_add(into, text);
        if (into->count > bytes_max)
            return -E2BIG;
    }
    return 0;
}

static void free_image(hs_call *call) {
    hs_image_free(call->held);
}

static int prepare(hs_call *call, int folder_fd, const uint64_t args[3], int flags) {
    hs_image *image = call->held = HS_WORLD_NEW(hs_image);
    call->release = free_image;
    char path[PATH_MAX];
    int r = (int)hs_guest_read_text(args[0], path, sizeof path);
    if (r >= 0)
        r = read_strings(args[1], HS_ARGUMENT_BYTES_MAX, &image->arguments);
    if (r == 0)
        r = read_strings(args[2], HS_ARGUMENT_BYTES_MAX - image->arguments.count, &image->environment);
    return r < 0 ? r : hs_image_open(image, call->thread->process, folder_fd, path, flags);
}

static void shed_old_program(hs_thread *thread) {
    hs_process *process = thread->process;
    hs_thread_take_over(thread);
    process->has_called_exec = true;
    process->exit_signal = SIGCHLD;
    process->is_undumpable = false;
    thread->signal_stack = (stack_t){0};
    thread->others_signals = 0;
    for (size_t i = 0; i < HS_COUNT(process->actions); i++)
        process->actions[i] = (hs_signal_action){
            (uint64_t)(process->actions[i].handler == (uint64_t)SIG_IGN ? SIG_IGN : SIG_DFL)};
    hs_alarms_drop(process, true);
    hs_signal_discard_timers(thread);
    hs_files_exec(process);
    hs_process_release_parent(process);
}

/* A vfork child has been using its parent's memory. The call is made again in a host of its own. */
static long move_out(hs_process *process) {
    hs_space *space = hs_space_new((uint64_t)process->pid);
    int r = hs_host_fork(space);
    if (r < 0)
        hs_end_unrated(HS_UNRATED_PIDS_LIMIT, "the program reached the limit on processes (pids_max)");
    if (r != 0)
        return r < 0 ? r : HS_IN_NEW_HOST;
    process->space->users--;
    process->space = space;
    space->users++;
    return HS_AGAIN;
}

static long replace_program(hs_call *call, int folder_fd, const uint64_t args[3], int flags) {
    hs_thread *thread = call->thread;
    if (call->attempt == 0) {
        int r = prepare(call, folder_fd, args, flags);
        if (r < 0)
            return r;
        shed_old_program(thread);
        if (hs_own_space->users > 1)
            return move_out(thread->process);
    }
    hs_space_release_memory();
    hs_own_space->regions.count = 0;
    if (hs_image_load(call->held, thread) < 0)
        hs_process_exit(thread->process, SIGSEGV);
    return HS_NO_RETURN;
}

long hs_sys_execve(hs_call *call) {
    return replace_program(call, AT_FDCWD, call->args, 0);
}

long hs_sys_execveat(hs_call *call) {
    return replace_program(call, (int)call->args[0], call->args + 1, (int)call->args[4]);
}
