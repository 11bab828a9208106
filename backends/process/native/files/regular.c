/* SPDX-License-Identifier: Apache-2.0 */
/* Reads, writes, resizes and maps regular files. Every change of a file's bytes passes through here. */
#include "backends/process/native/files/regular.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backends/process/native/files/disk_io.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/memory/guest.h"
#include "protocol/base/alloc.h"

enum {
    COPY_BYTES = 256 << 10,
    WRITE_SEALS = F_SEAL_WRITE | F_SEAL_FUTURE_WRITE,
    ALL_SEALS = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | WRITE_SEALS,
};

static int read_host(hs_host_file *host, uint64_t offset, uint8_t *bytes, size_t size) {
    int fd = hs_host_open(host, false);
    if (fd < 0)
        return fd;
    for (size_t done = 0; done < size;) {
        ssize_t step = pread(fd, bytes + done, size - done, (off_t)(offset + done));
        if (step < 0 && errno == EFAULT)
            return -EFAULT;
        if (step <= 0) {
            hs_end_unrated(HS_UNRATED_HOST_FAILURE, "read %s: %s", host->path,
                           step == 0 ? "it changed during the run" : strerror(errno));
            return -EIO;
        }
        done += (size_t)step;
    }
    return 0;
}

/* Gives node a slot, which starts with as much of the host's file as will be kept. */
static int take_over(hs_node *node, uint64_t keep_bytes) {
    if (node->slot)
        return 0;
    node->slot = hs_slot_new();
    hs_slot_set_file(node->slot, node);
    if (!node->host)
        return 0;
    if (node->host_is_shared)
        return (int)hs_unsupported("changing %s after mapping it shared and read-only", node->host->path);
    keep_bytes = HS_MIN(keep_bytes, node->size);
    HS_AUTO_FREE uint8_t *bytes = keep_bytes > 0 ? hs_realloc(NULL, COPY_BYTES) : NULL;
    int r = 0;
    for (uint64_t offset = 0; r == 0 && offset < keep_bytes; offset += COPY_BYTES) {
        size_t size = HS_MIN(keep_bytes - offset, (uint64_t)COPY_BYTES);
        r = read_host(node->host, offset, bytes, size);
        if (r == 0)
            r = hs_slot_write(node->slot, offset, bytes, size);
    }
    return r;
}

static uint64_t size_limit(const hs_thread *thread) {
    return HS_MIN(thread->process->limits[RLIMIT_FSIZE].rlim_cur, HS_SLOT_BYTES);
}

static int refuse_size(hs_thread *thread) {
    if (size_limit(thread) < HS_SLOT_BYTES)
        hs_signal_self(thread, SIGXFSZ);
    return -EFBIG;
}

static long regular_read(hs_call *call, hs_file *file, hs_cursor *to) {
    hs_node *node = file->node;
    int refusal = node->disk && to->left > 0 && *to->position < node->size ? hs_disk_read(node) : 0;
    if (refusal < 0)
        return refusal;

    long done = 0;
    while (to->left > 0 && *to->position < node->size) {
        void *bytes;
        size_t size = hs_cursor_peek(to, node->size - *to->position, PROT_WRITE, &bytes);
        int r = size == 0    ? -EFAULT
                : node->slot ? hs_slot_read(node->slot, *to->position, bytes, size)
                             : read_host(node->host, *to->position, bytes, size);
        if (r < 0)
            return done > 0 ? done : r;
        hs_cursor_skip(to, size);
        *to->position += size;
        done += (long)size;
    }
    return done;
}

static int write_stretch(hs_node *node, uint64_t offset, const void *bytes, size_t size) {
    if (node->seals & WRITE_SEALS || (node->seals & F_SEAL_GROW && offset + size > node->size))
        return -EPERM;
    int r = take_over(node, node->size);
    if (r < 0)
        return r;
    /* A mapping may have stored past the end. */
    hs_slot_clear(node->slot, node->size, offset);
    r = hs_slot_write(node->slot, offset, bytes, size);
    if (r < 0)
        return r;
    node->size = HS_MAX(node->size, offset + size);
    hs_node_mark_modified(node);
    return 0;
}

static long write_up_to(hs_file *file, hs_cursor *from, uint64_t offset, uint64_t limit) {
    long done = 0;
    while (from->left > 0 && offset < limit) {
        void *bytes;
        size_t size = hs_cursor_peek(from, limit - offset, PROT_READ, &bytes);
        int r = size == 0 ? -EFAULT : write_stretch(file->node, offset, bytes, size);
        if (r < 0)
            return done > 0 ? done : r;
        hs_cursor_skip(from, size);
        *from->position = offset += size;
        done += (long)size;
    }
    return done;
}

static bool writes_through(const hs_call *call, const hs_file *file) {
    return file->flags & O_DSYNC || (call->number == SYS_pwritev2 && call->args[5] & (RWF_DSYNC | RWF_SYNC));
}

static long write_to_disk(hs_call *call, hs_file *file, hs_cursor *from, uint64_t start, uint64_t end) {
    hs_node *node = file->node;
    int r = hs_disk_write(node, start, &end);
    if (r < 0 || (r = take_over(node, node->size)) < 0)
        return r;
    hs_change change = {start, end, .size = HS_MAX(node->size, end)};
    hs_disk_before(node, change);
    long done = write_up_to(file, from, start, end);
    hs_disk_after(node, change);
    r = done > 0 && writes_through(call, file) ? hs_disk_sync(node, file, start, start + (uint64_t)done) : 0;
    if (r < 0)
        *from->position = start;
    return r < 0 ? r : done;
}

static long regular_write(hs_call *call, hs_file *file, hs_cursor *from) {
    uint64_t offset = file->flags & O_APPEND ? file->node->size : *from->position;
    uint64_t limit = size_limit(call->thread);
    if (from->left > 0 && offset >= limit)
        return refuse_size(call->thread);
    if (from->left > 0 && file->node->disk)
        return write_to_disk(call, file, from, offset, HS_MIN(limit, offset + from->left));
    return write_up_to(file, from, offset, limit);
}

static long regular_ioctl(hs_call *call, hs_file *file, unsigned request, uint64_t argument) {
    int unread = (int)(file->node->size - file->position);
    return request == FIONREAD ? HS_GUEST_PUT(argument, unread) : -ENOTTY;
}

static long regular_fcntl(hs_file *file, int command, uint64_t argument) {
    hs_node *node = file->node;
    if (command == F_GET_SEALS)
        return node->seals;
    if (command != F_ADD_SEALS || (unsigned)argument & ~(unsigned)ALL_SEALS)
        return -EINVAL;
    if (!hs_file_writes(file) || node->seals & F_SEAL_SEAL)
        return -EPERM;
    node->seals |= (int)argument;
    return 0;
}

const hs_file_ops hs_regular_ops = {
    .seekable = true,
    .read = regular_read,
    .write = regular_write,
    .ioctl = regular_ioctl,
    .fcntl = regular_fcntl,
};

static int clear_and_resize(hs_node *node, uint64_t start, uint64_t end, uint64_t size) {
    int r = hs_disk_resize(node, size);
    /* A power loss may bring back what is cut off. */
    if (r < 0 || (r = take_over(node, node->disk ? node->size : size)) < 0)
        return r;
    hs_change change = {start, end, .only_clears = true, .size = size};
    hs_disk_before(node, change);
    hs_slot_clear(node->slot, start, end);
    if (size < node->size)
        node->allocated_bytes = 0;
    node->size = size;
    hs_disk_after(node, change);
    return 0;
}

int hs_regular_resize(hs_thread *thread, hs_node *node, uint64_t size) {
    if (size > node->size && size > size_limit(thread))
        return refuse_size(thread);
    if ((size > node->size && node->seals & F_SEAL_GROW) ||
        (size < node->size && node->seals & F_SEAL_SHRINK))
        return -EPERM;
    int r = size == node->size ? 0 : clear_and_resize(node, HS_MIN(size, node->size), HS_SLOT_BYTES, size);
    if (r == 0)
        hs_node_mark_modified(node);
    return r;
}

int hs_regular_clear(hs_node *node, uint64_t start, uint64_t end) {
    int r = node->seals & WRITE_SEALS ? -EPERM : clear_and_resize(node, start, end, node->size);
    if (r == 0)
        hs_node_mark_modified(node);
    return r;
}

static int host_backing(hs_host_file *host, hs_backing *ret) {
    int fd = hs_host_open(host, true);
    if (fd < 0)
        return fd;
    *ret =
        (hs_backing){.fd = fd, .size = host->size, .identity = hs_host_inode(host->path), .path = host->path};
    return 0;
}

int hs_regular_backing(hs_node *node, bool shared, bool may_write, hs_backing *ret) {
    if (node->host && !node->slot && !(shared && may_write)) {
        node->host_is_shared |= shared;
        return host_backing(node->host, ret);
    }
    int r = take_over(node, node->size);
    if (r < 0)
        return r;
    HS_AUTO_FREE char *path = hs_node_path(node);
    *ret = hs_slot_backing(node->slot, node->size, path, shared);
    return 0;
}
