/* SPDX-License-Identifier: Apache-2.0 */
/* The system calls on a process's working directory and umask. */
#include "backends/process/native/files/path.h"
#include "backends/process/native/files/table.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/memory/guest.h"
#include "protocol/base/alloc.h"

static long enter(hs_process *process, hs_node *folder) {
    if (!S_ISDIR(folder->mode))
        return -ENOTDIR;
    if (!hs_node_allows(folder, X_OK))
        return -EACCES;
    hs_node *left = process->files->cwd;
    process->files->cwd = hs_node_ref(folder);
    hs_node_unref(left);
    return 0;
}

long hs_sys_chdir(hs_call *call) {
    hs_node *folder;
    int r = hs_path_find(call, AT_FDCWD, call->args[0], 0, &folder);
    return r < 0 ? r : enter(call->thread->process, folder);
}

long hs_sys_fchdir(hs_call *call) {
    hs_file *file = hs_fd_get_any(call->thread->process, (int)call->args[0]);
    return file ? enter(call->thread->process, hs_file_node(file)) : -EBADF;
}

long hs_sys_getcwd(hs_call *call) {
    const hs_node *cwd = call->thread->process->files->cwd;
    if (cwd->links == 0)
        return -ENOENT;
    HS_AUTO_FREE char *path = hs_node_path(cwd);
    size_t size = strlen(path) + 1;
    if (size > PATH_MAX)
        return -ENAMETOOLONG;
    if (size > call->args[1])
        return -ERANGE;
    return hs_guest_write(call->args[0], path, size) < 0 ? -EFAULT : (long)size;
}

long hs_sys_umask(hs_call *call) {
    struct hs_files *files = call->thread->process->files;
    mode_t old = files->umask;
    files->umask = call->args[0] & ACCESSPERMS;
    return old;
}
