/* SPDX-License-Identifier: Apache-2.0 */
/* Counts open files, and keeps each process's descriptors through fork, exec and exit. */
#include "backends/process/native/files/table.h"

#include "backends/process/native/files/locks.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/memory/guest.h"

void *hs_file_new(size_t size, const hs_file_ops *ops, int flags) {
    hs_file *file = hs_arena_alloc(HS_WORLD, size);
    *file =
        (hs_file){.ops = ops, .references = 1, .flags = flags & ~O_CLOEXEC, .inode = ++hs_tree()->last_inode};
    return file;
}

hs_file *hs_file_ref(hs_file *file) {
    file->references++;
    return file;
}

void hs_file_unref(hs_file *file) {
    if (!file || --file->references > 0)
        return;
    hs_waitq_wake(&file->close_queue, POLLHUP);
    if (file->ops->close)
        file->ops->close(file);
    if (file->node) {
        if (file->is_writer)
            file->node->writers--;
        hs_locks_release(file->node, file);
        if (file->node->anonymous == file)
            file->node->anonymous = NULL;
        hs_node_unref(file->node);
    }
    hs_arena_free(file);
}

int hs_fd_end(const hs_process *process) {
    return (int)process->files->descriptors.count;
}

hs_file *hs_fd_get_any(const hs_process *process, int fd) {
    return fd >= 0 && fd < hs_fd_end(process) ? process->files->descriptors.items[fd].file : NULL;
}

hs_file *hs_fd_get(const hs_process *process, int fd) {
    hs_file *file = hs_fd_get_any(process, fd);
    return file && !(file->flags & O_PATH) ? file : NULL;
}

static void release_held(hs_call *call) {
    hs_file_unref(HS_TAKE(call->held));
}

void hs_file_hold(hs_call *call, hs_file *file) {
    call->held = file;
    call->release = release_held;
}

hs_file *hs_fd_hold(hs_call *call, int fd) {
    hs_file *file = call->held ? NULL : hs_fd_get(call->thread->process, fd);
    if (file)
        hs_file_hold(call, hs_file_ref(file));
    return call->held;
}

long hs_file_wait(hs_call *call, hs_file *file, const char *what) {
    if (file->flags & O_NONBLOCK)
        return -EAGAIN;
    hs_wait_on(call, file->queue);
    return hs_block(call, what);
}

int hs_fd_limit(const hs_process *process) {
    return (int)HS_MIN(process->limits[RLIMIT_NOFILE].rlim_cur, (rlim_t)HS_GUEST_FILES_MAX);
}

int hs_fd_find_free(const hs_process *process, int least) {
    while (hs_fd_get_any(process, process->files->first_free))
        process->files->first_free++;
    int fd = HS_MAX(least, process->files->first_free);
    while (hs_fd_get_any(process, fd))
        fd++;
    return fd < hs_fd_limit(process) ? fd : -EMFILE;
}

bool hs_fd_is_available(const hs_process *process) {
    return hs_fd_find_free(process, 0) >= 0;
}

void hs_fd_set(hs_process *process, int fd, hs_file *file, bool close_on_exec) {
    (void)hs_fd_close(process, fd);
    while (hs_fd_end(process) <= fd)
        *HS_VECTOR_PUSH(HS_WORLD, &process->files->descriptors) = (hs_descriptor){0};
    process->files->descriptors.items[fd] = (hs_descriptor){file, close_on_exec};
}

int hs_fd_install(hs_process *process, hs_file *file, bool close_on_exec) {
    int fd = hs_fd_find_free(process, 0);
    if (fd < 0)
        hs_file_unref(file);
    else
        hs_fd_set(process, fd, file, close_on_exec);
    return fd;
}

int hs_fd_install_pair(hs_process *process, hs_file *first, hs_file *second, bool close_on_exec,
                       uint64_t address) {
    int fds[2];
    fds[0] = hs_fd_install(process, first, close_on_exec);
    fds[1] = hs_fd_install(process, second, close_on_exec);
    int r = fds[1] < 0 ? fds[1] : HS_GUEST_PUT(address, fds);
    for (size_t i = 0; r < 0 && i < HS_COUNT(fds); i++)
        (void)hs_fd_close(process, fds[i]);
    return r;
}

int hs_fd_close(hs_process *process, int fd) {
    hs_file *file = hs_fd_get_any(process, fd);
    if (!file)
        return -EBADF;
    process->files->descriptors.items[fd] = (hs_descriptor){0};
    process->files->first_free = HS_MIN(process->files->first_free, fd);
    if (file->node && !(file->flags & O_PATH))
        hs_locks_release(file->node, process);
    hs_file_unref(file);
    return 0;
}

void hs_files_fork(const hs_process *parent, hs_process *child) {
    child->files = HS_WORLD_NEW(struct hs_files);
    child->files->cwd = hs_node_ref(parent->files->cwd);
    child->files->program = hs_node_ref(parent->files->program);
    child->files->umask = parent->files->umask;
    for (int fd = 0; fd < hs_fd_end(parent); fd++) {
        const hs_descriptor *descriptor = &parent->files->descriptors.items[fd];
        if (descriptor->file)
            hs_fd_set(child, fd, hs_file_ref(descriptor->file), descriptor->close_on_exec);
    }
}

void hs_files_exec(hs_process *process) {
    for (int fd = 0; fd < hs_fd_end(process); fd++)
        if (process->files->descriptors.items[fd].close_on_exec)
            (void)hs_fd_close(process, fd);
}

void hs_files_set_program(hs_process *process, hs_node *program) {
    hs_node *old = process->files->program;
    process->files->program = hs_node_ref(program);
    hs_node_unref(old);
}

bool hs_node_is_running(const hs_node *node) {
    const hs_process *process;
    TAILQ_FOREACH(process, &hs_the_world->processes, link)
        if (process->files && process->files->program == node)
            return true;
    return false;
}

void hs_files_exit(hs_process *process) {
    for (int fd = 0; fd < hs_fd_end(process); fd++)
        (void)hs_fd_close(process, fd);
    hs_node_unref(process->files->cwd);
    hs_node_unref(process->files->program);
    hs_arena_free(process->files->descriptors.items);
    hs_arena_free(HS_TAKE(process->files));
}
