/* SPDX-License-Identifier: Apache-2.0 */
/* /proc: as much as runtimes read of it, made from the simulated machine alone. */
#include "backends/process/native/files/proc.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "backends/process/native/files/table.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/process.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/memory/layout.h"
#include "backends/process/native/memory/space.h"
#include "protocol/base/alloc.h"

#define NS_PER_JIFFY (10 * HS_NS_PER_MS)
#define MOUNTS "/dev/root / ext4 rw 0 0\nproc /proc proc rw 0 0\n"
#define MOUNT_INFO "1 1 0:1 / / rw - ext4 /dev/root rw\n2 1 0:2 / /proc rw - proc proc rw\n"

/* The process that a node under /proc/ID describes; NULL once it has been waited for. */
static hs_process *process_of(const hs_node *node) {
    const hs_thread *thread = hs_thread_find(node->id);
    return thread ? thread->process : hs_process_find(node->id);
}

static hs_process *live_process_of(const hs_node *node) {
    hs_process *process = process_of(node);
    return process && !process->exited ? process : NULL;
}

static int lower(int best, int candidate, int least) {
    return candidate >= least && (best < 0 || candidate < best) ? candidate : best;
}

static int next_process(const hs_node *folder, int least) {
    int best = -1;
    const hs_process *process;
    TAILQ_FOREACH(process, &hs_the_world->processes, link)
        if (process->machine == hs_here())
            best = lower(best, process->pid, least);
    return best;
}

static int next_thread(const hs_node *folder, int least) {
    int best = -1;
    const hs_process *process = process_of(folder);
    const hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        if (thread->process == process)
            best = lower(best, thread->tid, least);
    return best;
}

static int next_descriptor(const hs_node *folder, int least) {
    const hs_process *process = live_process_of(folder);
    for (int fd = least; process && fd < hs_fd_end(process); fd++)
        if (hs_fd_get_any(process, fd))
            return fd;
    return -1;
}

static hs_node *follow_descriptor(const hs_node *link) {
    const hs_process *process = live_process_of(link);
    hs_file *file = process ? hs_fd_get_any(process, link->number) : NULL;
    return file ? hs_file_node(file) : NULL;
}

static hs_node *follow_cwd(const hs_node *link) {
    const hs_process *process = live_process_of(link);
    return process ? process->files->cwd : NULL;
}

static hs_node *follow_program(const hs_node *link) {
    const hs_process *process = live_process_of(link);
    return process ? process->files->program : NULL;
}

static void print_destination(FILE *out, const hs_node *link) {
    const hs_node *node = link->builtin->follow(link);
    HS_AUTO_FREE char *path = node ? hs_node_path(node) : NULL;
    (void)fputs(path ? path : "", out);
}

static void print_self(FILE *out, const hs_node *node) {
    fprintf(out, "%d", hs_the_world->current->process->pid);
}

static void print_thread_self(FILE *out, const hs_node *node) {
    fprintf(out, "%d/task/%d", hs_the_world->current->process->pid, hs_the_world->current->tid);
}

static void print_arguments(FILE *out, const hs_node *node) {
    const hs_process *process = live_process_of(node);
    if (process)
        (void)fwrite(process->arguments, 1, process->arguments_size, out);
}

static void print_environment(FILE *out, const hs_node *node) {
    const hs_process *process = live_process_of(node);
    if (process)
        (void)fwrite(process->arguments + process->arguments_size, 1, process->environment_size, out);
}

static const char *name_of(const hs_node *node) {
    const hs_thread *thread = hs_thread_find(node->id);
    return thread ? thread->name : "";
}

static void print_name(FILE *out, const hs_node *node) {
    fprintf(out, "%s\n", name_of(node));
}

/* This is how pthread_setname_np names another thread. */
static long write_name(hs_call *call, const hs_node *node, hs_cursor *from) {
    char name[HS_THREAD_NAME_BYTES] = "";
    long size = (long)from->left;
    if (hs_cursor_take(from, name, sizeof name - 1) < 0)
        return -EFAULT;
    hs_thread *thread = hs_thread_find(node->id);
    if (!thread || thread->process != call->thread->process)
        return thread ? -EINVAL : -ESRCH;
    memcpy(thread->name, name, sizeof name);
    return size;
}

static const char *state_of(const hs_node *node) {
    const hs_thread *thread = hs_thread_find(node->id);
    return !thread ? "Z (zombie)" : hs_waits_in_call(thread) ? "S (sleeping)" : "R (running)";
}

static uint64_t mapped_bytes(const hs_process *process) {
    uint64_t bytes = 0;
    if (!process->exited)
        HS_VECTOR_FOREACH(region, &process->space->regions)
            bytes += region->end - region->start;
    return bytes;
}

/* What is really resident depends on the host, so every process claims the same. */
static uint64_t resident_bytes(const hs_process *process) {
    return HS_MIN(mapped_bytes(process), 16 * HS_MIB);
}

static void print_maps(FILE *out, const hs_node *node) {
    const hs_process *process = live_process_of(node);
    if (!process)
        return;
    const hs_space *space = process->space;
    HS_VECTOR_FOREACH(region, &space->regions) {
        const char *path = region->has_backing ? region->backing.path : NULL;
        fprintf(out, "%08" PRIx64 "-%08" PRIx64 " %c%c%c%c %08" PRIx64 " 00:%02x %" PRIu64 " ", region->start,
                region->end, region->prot & PROT_READ ? 'r' : '-', region->prot & PROT_WRITE ? 'w' : '-',
                region->prot & PROT_EXEC ? 'x' : '-', region->shared ? 's' : 'p',
                path ? region->file_offset : 0, path ? HS_DEVICE_DISK : 0, path ? hs_host_inode(path) : 0);
        if (region->start <= space->stack_pointer_at_start && space->stack_pointer_at_start < region->end)
            path = "[stack]";
        else if (!path && region->start < space->break_end && region->end > space->break_start)
            path = "[heap]";
        fprintf(out, "%s\n", path ? path : "");
    }
}

/* proc(5) numbers the 52 fields. */
static void print_process_stat(FILE *out, const hs_node *node) {
    const hs_process *process = process_of(node);
    if (!process)
        return;
    fprintf(out, "%d (%s) %c %d %d %d 0 -1 0 0 0 0 0 0 0 0 0 20 0 %zu 0 0 ", node->id, name_of(node),
            state_of(node)[0], hs_process_parent_id(process), process->group_id, process->session_id,
            process->thread_count);
    fprintf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 " 0 0 %" PRIu64, mapped_bytes(process),
            resident_bytes(process) / HS_PAGE_BYTES, UINT64_MAX,
            process->exited ? 0 : process->space->stack_pointer_at_start);
    for (int field = 29; field <= 52; field++)
        (void)fputs(" 0", out);
    (void)fputc('\n', out);
}

static void print_process_memory(FILE *out, const hs_node *node) {
    const hs_process *process = process_of(node);
    if (process)
        fprintf(out, "%" PRIu64 " %" PRIu64 " 0 0 0 0 0\n", mapped_bytes(process) / HS_PAGE_BYTES,
                resident_bytes(process) / HS_PAGE_BYTES);
}

static void print_status(FILE *out, const hs_node *node) {
    const hs_process *process = process_of(node);
    if (!process)
        return;
    fprintf(out, "Name:\t%s\nState:\t%s\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\nTracerPid:\t0\n", name_of(node),
            state_of(node), process->pid, node->id, hs_process_parent_id(process));
    fprintf(out, "Uid:\t%1$d\t%1$d\t%1$d\t%1$d\nGid:\t%2$d\t%2$d\t%2$d\t%2$d\n", HS_GUEST_UID, HS_GUEST_GID);
    fprintf(out, "VmSize:\t%1$8" PRIu64 " kB\nVmHWM:\t%2$8" PRIu64 " kB\nVmRSS:\t%2$8" PRIu64 " kB\n",
            mapped_bytes(process) / HS_KIB, resident_bytes(process) / HS_KIB);
    fprintf(out, "Threads:\t%zu\nCpus_allowed:\t%x\nCpus_allowed_list:\t0-%d\n", process->thread_count,
            (1U << HS_GUEST_CPUS) - 1, HS_GUEST_CPUS - 1);
}

static void print_cpus(FILE *out, const hs_node *node) {
    for (int cpu = 0; cpu < HS_GUEST_CPUS; cpu++)
        fprintf(out,
                "processor\t: %1$d\nmodel name\t: Hairspring virtual processor\ncpu MHz\t\t: 1000.000\n"
                "physical id\t: 0\nsiblings\t: %2$d\ncore id\t\t: %1$d\ncpu cores\t: %2$d\n"
                "flags\t\t: fpu tsc cx8 cmov mmx fxsr sse sse2 syscall lm\n\n",
                cpu, HS_GUEST_CPUS);
}

static void print_memory(FILE *out, const hs_node *node) {
    uint64_t total_kib = HS_GUEST_MEMORY_BYTES / HS_KIB;
    fprintf(out,
            "MemTotal:       %1$8" PRIu64 " kB\nMemFree:        %2$8" PRIu64
            " kB\nMemAvailable:   %2$8" PRIu64 " kB\n",
            total_kib, total_kib / 2);
    static const char *const unused[] = {
        "Buffers:", "Cached:", "Active:", "Inactive:", "SwapTotal:", "SwapFree:", "Shmem:"};
    for (size_t i = 0; i < HS_COUNT(unused); i++)
        fprintf(out, "%-16s%8d kB\n", unused[i], 0);
}

static void print_load(FILE *out, const hs_node *node) {
    fprintf(out, "0.00 0.00 0.00 1/%zu %d\n", hs_the_world->task_count, hs_the_world->next_id - 1);
}

static void print_uptime(FILE *out, const hs_node *node) {
    uint64_t jiffies = hs_now_ns() / NS_PER_JIFFY;
    fprintf(out, "%" PRIu64 ".%02" PRIu64 " 0.00\n", jiffies / 100, jiffies % 100);
}

static void print_machine_stat(FILE *out, const hs_node *node) {
    uint64_t jiffies = hs_now_ns() / NS_PER_JIFFY;
    fprintf(out, "cpu  0 0 0 %" PRIu64 " 0 0 0 0 0 0\n", jiffies * HS_GUEST_CPUS);
    for (int cpu = 0; cpu < HS_GUEST_CPUS; cpu++)
        fprintf(out, "cpu%d 0 0 0 %" PRIu64 " 0 0 0 0 0 0\n", cpu, jiffies);
    fprintf(out, "intr 0\nctxt 0\nbtime %" PRIu64 "\nprocesses %zu\nprocs_running 1\nprocs_blocked 0\n",
            (hs_realtime_ns() - hs_now_ns()) / HS_NS_PER_SECOND, hs_the_world->task_count);
}

static void print_uuid(FILE *out, const hs_node *node) {
    uint16_t words[8];
    hs_machine_random(words, sizeof words);
    fprintf(out, "%04x%04x-%04x-4%03x-8%03x-%04x%04x%04x\n", words[0], words[1], words[2], words[3] & 0xfff,
            words[4] & 0xfff, words[5], words[6], words[7]);
}

/* A process has all of these rows, and a thread all but the first. */
static const hs_builtin task[] = {
    HS_BUILTIN_FOLDER("task", {NULL, S_IFDIR | 0555, next_thread, .children = task + 1, .is_opaque = true}),
    HS_BUILTIN_FOLDER("fd", HS_BUILTIN_LINK(NULL, next_descriptor, .print = print_destination,
                                            .follow = follow_descriptor)),
    HS_BUILTIN_LINK("cwd", .print = print_destination, .follow = follow_cwd),
    HS_BUILTIN_LINK("exe", .print = print_destination, .follow = follow_program),
    HS_BUILTIN_LINK("root", .text = "/"),
    HS_BUILTIN_FILE("cgroup", .text = "0::/\n"),
    HS_BUILTIN_FILE("cmdline", .print = print_arguments),
    {"comm", S_IFREG | 0644, .print = print_name, .write = write_name},
    HS_BUILTIN_FILE("environ", .print = print_environment),
    HS_BUILTIN_FILE("maps", .print = print_maps),
    HS_BUILTIN_FILE("mountinfo", .text = MOUNT_INFO),
    HS_BUILTIN_FILE("mounts", .text = MOUNTS),
    HS_BUILTIN_FILE("stat", .print = print_process_stat),
    HS_BUILTIN_FILE("statm", .print = print_process_memory),
    HS_BUILTIN_FILE("status", .print = print_status),
    {0},
};

static const hs_builtin settings[] = {
    HS_BUILTIN_FOLDER("fs", HS_BUILTIN_FILE("pipe-max-size", .text = "1048576\n")),
    HS_BUILTIN_FOLDER("kernel", HS_BUILTIN_FILE("hostname", .print = hs_builtin_print_host_name),
                      HS_BUILTIN_FILE("ngroups_max", .text = "65536\n"),
                      HS_BUILTIN_FILE("ostype", .text = "Linux\n"),
                      HS_BUILTIN_FILE("pid_max", .text = "4194304\n"),
                      HS_BUILTIN_FOLDER("random", HS_BUILTIN_FILE("uuid", .print = print_uuid))),
    HS_BUILTIN_FOLDER("net", HS_BUILTIN_FOLDER("core", HS_BUILTIN_FILE("somaxconn", .text = "4096\n"))),
    HS_BUILTIN_FOLDER("vm", HS_BUILTIN_FILE("max_map_count", .text = "65530\n"),
                      HS_BUILTIN_FILE("overcommit_memory", .text = "1\n")),
    {0},
};

const hs_builtin hs_builtin_proc[] = {
    {NULL, S_IFDIR | 0555, next_process, .children = task, .is_opaque = true},
    {"sys", S_IFDIR | 0555, .children = settings, .is_opaque = true},
    HS_BUILTIN_LINK("self", .print = print_self),
    HS_BUILTIN_LINK("thread-self", .print = print_thread_self),
    HS_BUILTIN_FILE("cpuinfo", .print = print_cpus),
    HS_BUILTIN_FILE("loadavg", .print = print_load),
    HS_BUILTIN_FILE("meminfo", .print = print_memory),
    HS_BUILTIN_FILE("mounts", .text = MOUNTS),
    HS_BUILTIN_FILE("stat", .print = print_machine_stat),
    HS_BUILTIN_FILE("uptime", .print = print_uptime),
    {0},
};
