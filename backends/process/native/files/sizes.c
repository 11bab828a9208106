/* SPDX-License-Identifier: Apache-2.0 */
/* The system calls on a file's size and storage: truncate, fallocate and the sync family. */
#include "backends/process/native/files/disk_io.h"
#include "backends/process/native/files/path.h"
#include "backends/process/native/files/regular.h"
#include "backends/process/native/files/table.h"
#include "backends/process/native/kernel/calls.h"

long hs_sys_truncate(hs_call *call) {
    if ((int64_t)call->args[1] < 0)
        return -EINVAL;
    hs_node *node;
    int r = hs_path_find(call, AT_FDCWD, call->args[0], 0, &node);
    if (r < 0)
        return r;
    if (!S_ISREG(node->mode) || node->builtin)
        return S_ISDIR(node->mode) ? -EISDIR : -EINVAL;
    if (!hs_node_allows(node, W_OK))
        return -EACCES;
    return hs_node_is_running(node) ? -ETXTBSY : hs_regular_resize(call->thread, node, call->args[1]);
}

long hs_sys_ftruncate(hs_call *call) {
    if ((int64_t)call->args[1] < 0)
        return -EINVAL;
    hs_file *file = hs_fd_get(call->thread->process, (int)call->args[0]);
    if (!file)
        return -EBADF;
    if (file->ops->is_log)
        return 0;
    if (file->ops != &hs_regular_ops || !hs_file_writes(file))
        return -EINVAL;
    return hs_regular_resize(call->thread, file->node, call->args[1]);
}

/* No memory is reserved, so a program that asks for a large file and writes little of it stays small. */
long hs_sys_fallocate(hs_call *call) {
    hs_file *file = hs_fd_get(call->thread->process, (int)call->args[0]);
    int mode = (int)call->args[1], action = mode & ~FALLOC_FL_KEEP_SIZE;
    int64_t start = (int64_t)call->args[2], size = (int64_t)call->args[3], end;
    if (!file)
        return -EBADF;
    if (start < 0 || size <= 0)
        return -EINVAL;
    if (mode == FALLOC_FL_PUNCH_HOLE ||
        (action != 0 && action != FALLOC_FL_PUNCH_HOLE && action != FALLOC_FL_ZERO_RANGE))
        return -EOPNOTSUPP;
    if (!hs_file_writes(file))
        return -EBADF;
    if (file->ops != &hs_regular_ops)
        return S_ISFIFO(file->ops->mode) ? -ESPIPE : -ENODEV;
    if (__builtin_add_overflow(start, size, &end))
        return -EFBIG;

    int r = action == FALLOC_FL_PUNCH_HOLE ? 0 : hs_disk_allocate(file->node, (uint64_t)end);
    if (r == 0 && action != 0)
        r = hs_regular_clear(file->node, (uint64_t)start, (uint64_t)end);
    if (r < 0 || mode & FALLOC_FL_KEEP_SIZE || (uint64_t)end <= file->node->size)
        return r;
    return hs_regular_resize(call->thread, file->node, (uint64_t)end);
}

/* refusal is for a pipe or a socket. */
static long check_stored(hs_call *call, int refusal) {
    hs_file *file = hs_fd_get(call->thread->process, (int)call->args[0]);
    if (!file)
        return -EBADF;
    return file->ops->is_log || (file->ops->seekable && !S_ISCHR(file->node->mode)) ? 0 : refusal;
}

long hs_sys_fsync(hs_call *call) {
    hs_file *file = hs_fd_get(call->thread->process, (int)call->args[0]);
    long r = check_stored(call, -EINVAL);
    return r < 0 || !file->node ? r : hs_disk_sync(file->node, file, 0, UINT64_MAX);
}

long hs_sys_fdatasync(hs_call *call) {
    return hs_sys_fsync(call);
}

/* It writes no metadata and leaves the drive's cache alone, so it promises nothing. */
long hs_sys_sync_file_range(hs_call *call) {
    return check_stored(call, -ESPIPE);
}

long hs_sys_syncfs(hs_call *call) {
    const hs_file *file = hs_fd_get(call->thread->process, (int)call->args[0]);
    return !file ? -EBADF : file->node ? hs_disk_sync_all(file->node->disk) : 0;
}

long hs_sys_sync(hs_call *call) {
    return hs_disk_sync_all(call->thread->process->machine->disk);
}

long hs_sys_readahead(hs_call *call) {
    return check_stored(call, -EINVAL);
}

long hs_sys_fadvise64(hs_call *call) {
    const hs_file *file = hs_fd_get(call->thread->process, (int)call->args[0]);
    return check_stored(call, file && S_ISFIFO(file->ops->mode) ? -ESPIPE : 0);
}
