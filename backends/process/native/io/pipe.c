/* SPDX-License-Identifier: Apache-2.0 */
/* Pipes, with and without a name. */
#include <sys/ioctl.h>

#include "backends/process/native/io/queue.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/memory/guest.h"

enum {
    CAPACITY_DEFAULT = 1 << 16,
    CAPACITY_MAX = 1 << 20,
};

typedef struct hs_pipe {
    LIST_ENTRY(hs_pipe) link; /* among the world's, if it has a name */
    uint64_t fifo_inode;      /* 0 if it has none */
    hs_queue bytes;
    size_t capacity;
    size_t readers, writers;
    uint64_t readers_ever, writers_ever;
    hs_waitq queue;
    LIST_HEAD(, pipe_end) ends;
} hs_pipe;

typedef struct pipe_end {
    hs_file file;
    hs_pipe *pipe;
    LIST_ENTRY(pipe_end) link;
    /* The other side's count of opens, if none of them was there when this end was opened; else -1. A
     * FIFO's open waits for it to change, and only then can its reader be hung up on. */
    uint64_t partners_at_open;
} pipe_end;

static hs_pipe *pipe_of(hs_file *file) {
    return ((pipe_end *)file)->pipe;
}

static size_t room_in(const hs_pipe *pipe) {
    return pipe->capacity - pipe->bytes.size;
}

static void signal_ends(const hs_pipe *pipe, bool readers) {
    const pipe_end *end;
    LIST_FOREACH(end, &pipe->ends, link)
        if (readers ? hs_file_reads(&end->file) : hs_file_writes(&end->file))
            hs_file_signal(&end->file, readers);
}

static long pipe_read(hs_call *call, hs_file *file, hs_cursor *to) {
    hs_pipe *pipe = pipe_of(file);
    if (to->left == 0 || (pipe->bytes.size == 0 && pipe->writers == 0))
        return 0;
    if (pipe->bytes.size == 0)
        return hs_file_wait(call, file, "to read a pipe");
    bool was_full = room_in(pipe) < PIPE_BUF;
    long done = hs_queue_read(&pipe->bytes, to, SIZE_MAX, false, NULL);
    if (was_full)
        hs_waitq_wake(&pipe->queue, POLLOUT | POLLWRNORM);
    signal_ends(pipe, false);
    return done;
}

/* 0 once everything is written, else why it is not. Writes of up to PIPE_BUF bytes are never divided. */
static long write_some(hs_call *call, hs_file *file, hs_cursor *from) {
    hs_pipe *pipe = pipe_of(file);
    if (pipe->readers == 0) {
        hs_signal_self(call->thread, SIGPIPE);
        return -EPIPE;
    }
    if (room_in(pipe) >= HS_MIN(from->left, (size_t)PIPE_BUF)) {
        size_t size = HS_MIN(from->left, room_in(pipe));
        if (!hs_queue_take(&pipe->bytes, from, size))
            return -EFAULT;
        call->progress += size;
        hs_waitq_wake(&pipe->queue, POLLIN | POLLRDNORM);
        signal_ends(pipe, true);
    }
    return from->left == 0 ? 0 : hs_file_wait(call, file, "for room in a pipe");
}

static long pipe_write(hs_call *call, hs_file *file, hs_cursor *from) {
    hs_cursor_skip(from, call->progress);
    long r = from->left == 0 ? 0 : write_some(call, file, from);
    return r == HS_BLOCKED || call->progress == 0 ? r : (long)call->progress;
}

static bool has_met_partner(const pipe_end *end) {
    const hs_pipe *pipe = end->pipe;
    return end->partners_at_open != (hs_file_reads(&end->file) ? pipe->writers_ever : pipe->readers_ever);
}

static unsigned pipe_poll(hs_file *file, hs_thread *thread) {
    const hs_pipe *pipe = pipe_of(file);
    unsigned events = 0;
    if (hs_file_reads(file) && pipe->bytes.size > 0)
        events |= POLLIN | POLLRDNORM;
    if (hs_file_reads(file) && pipe->writers == 0 && has_met_partner((pipe_end *)file))
        events |= POLLHUP;
    if (hs_file_writes(file) && room_in(pipe) >= PIPE_BUF)
        events |= POLLOUT | POLLWRNORM;
    if (hs_file_writes(file) && pipe->readers == 0)
        events |= POLLERR;
    return events;
}

static long pipe_ioctl(hs_call *call, hs_file *file, unsigned request, uint64_t argument) {
    int unread = (int)pipe_of(file)->bytes.size;
    return request == FIONREAD ? HS_GUEST_PUT(argument, unread) : -ENOTTY;
}

static long resize(hs_pipe *pipe, unsigned wanted) {
    if (wanted > CAPACITY_MAX)
        return wanted > 1u << 31 ? -EINVAL : -EPERM;
    size_t capacity = PIPE_BUF;
    while (capacity < wanted)
        capacity *= 2;
    if (capacity < pipe->bytes.size)
        return -EBUSY;
    pipe->capacity = capacity;
    hs_waitq_wake(&pipe->queue, POLLOUT | POLLWRNORM);
    return (long)capacity;
}

static long pipe_fcntl(hs_file *file, int command, uint64_t argument) {
    if (command == F_SETPIPE_SZ)
        return resize(pipe_of(file), argument);
    return command == F_GETPIPE_SZ ? (long)pipe_of(file)->capacity : -EINVAL;
}

static void pipe_close(hs_file *file) {
    hs_pipe *pipe = pipe_of(file);
    pipe->readers -= hs_file_reads(file);
    pipe->writers -= hs_file_writes(file);
    LIST_REMOVE((pipe_end *)file, link);
    if (pipe->readers == 0 || pipe->writers == 0) {
        hs_waitq_wake(&pipe->queue, POLLHUP | POLLERR);
        signal_ends(pipe, pipe->writers == 0);
    }
    if (pipe->readers > 0 || pipe->writers > 0)
        return;
    if (pipe->fifo_inode)
        LIST_REMOVE(pipe, link);
    hs_queue_clear(&pipe->bytes);
    hs_arena_free(pipe);
}

static hs_file *end_new(hs_pipe *pipe, int flags);

static int pipe_reopen(hs_file *file, int flags, hs_file **ret) {
    if ((flags & O_ACCMODE) == O_ACCMODE)
        return -EINVAL;
    *ret = end_new(pipe_of(file), flags);
    return 0;
}

static hs_file *end_new(hs_pipe *pipe, int flags) {
    static const hs_file_ops ops = {
        .name = "pipe",
        .mode = S_IFIFO | 0600,
        .signals = true,
        .read = pipe_read,
        .write = pipe_write,
        .poll = pipe_poll,
        .ioctl = pipe_ioctl,
        .fcntl = pipe_fcntl,
        .reopen = pipe_reopen,
        .close = pipe_close,
    };
    pipe_end *end = hs_file_new(sizeof *end, &ops, flags);
    bool reads = hs_file_reads(&end->file), writes = hs_file_writes(&end->file);
    end->pipe = pipe;
    LIST_INSERT_HEAD(&pipe->ends, end, link);
    end->file.queue = &pipe->queue;
    pipe->readers += reads;
    pipe->readers_ever += reads;
    pipe->writers += writes;
    pipe->writers_ever += writes;
    end->partners_at_open = pipe->readers == 0   ? pipe->readers_ever
                            : pipe->writers == 0 ? pipe->writers_ever
                                                 : UINT64_MAX;
    return &end->file;
}

static hs_pipe *pipe_new(void) {
    hs_pipe *pipe = HS_WORLD_NEW(hs_pipe);
    pipe->capacity = CAPACITY_DEFAULT;
    return pipe;
}

static long make_pipe(hs_call *call, int flags) {
    if (flags & ~(O_CLOEXEC | O_NONBLOCK | O_DIRECT))
        return -EINVAL;
    if (flags & O_DIRECT)
        return hs_unsupported("pipes in packet mode");
    hs_pipe *pipe = pipe_new();
    hs_file *reader = end_new(pipe, flags | O_RDONLY), *writer = end_new(pipe, flags | O_WRONLY);
    writer->inode = reader->inode;
    return hs_fd_install_pair(call->thread->process, reader, writer, flags & O_CLOEXEC, call->args[0]);
}

long hs_sys_pipe(hs_call *call) {
    return make_pipe(call, 0);
}

long hs_sys_pipe2(hs_call *call) {
    return make_pipe(call, (int)call->args[1]);
}

int hs_fifo_open(uint64_t inode, int flags, hs_file **ret) {
    hs_pipe *pipe;
    LIST_FOREACH(pipe, &hs_the_world->fifos, link)
        if (pipe->fifo_inode == inode)
            break;
    if ((flags & O_ACCMODE) == O_ACCMODE)
        return -EINVAL;
    if ((flags & O_ACCMODE) == O_WRONLY && flags & O_NONBLOCK && (!pipe || pipe->readers == 0))
        return -ENXIO;
    if (!pipe) {
        pipe = pipe_new();
        pipe->fifo_inode = inode;
        LIST_INSERT_HEAD(&hs_the_world->fifos, pipe, link);
    }
    *ret = end_new(pipe, flags);
    hs_waitq_wake(&pipe->queue, 0);
    return 0;
}

long hs_fifo_await_partner(hs_call *call, hs_file *file) {
    if (file->flags & O_NONBLOCK || has_met_partner((pipe_end *)file))
        return 0;
    return hs_file_wait(call, file, "for the other end of a FIFO to be opened");
}
