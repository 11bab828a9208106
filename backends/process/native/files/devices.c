/* SPDX-License-Identifier: Apache-2.0 */
/* The devices in /dev, and the trial's output, which looks like a pair of pipes that never fill. */
#include "backends/process/native/files/devices.h"

#include <sys/ioctl.h>

#include "backends/process/native/guest/devices.h"
#include "backends/process/native/kernel/output.h"
#include "backends/process/native/memory/guest.h"

typedef struct output_file {
    hs_file file;
    int stream;
    hs_waitq queue;
} output_file;

static void fill_zeroes(void *context, void *bytes, size_t size) {
    memset(bytes, 0, size);
}

static void fill_random(void *context, void *bytes, size_t size) {
    hs_machine_random(bytes, size);
}

static long read_nothing(hs_call *call, hs_file *file, hs_cursor *to) {
    return 0;
}

static long read_zeroes(hs_call *call, hs_file *file, hs_cursor *to) {
    return hs_cursor_visit(to, PROT_WRITE, fill_zeroes, NULL);
}

static long read_random(hs_call *call, hs_file *file, hs_cursor *to) {
    return hs_cursor_visit(to, PROT_WRITE, fill_random, NULL);
}

static long write_nowhere(hs_call *call, hs_file *file, hs_cursor *from) {
    return (long)from->left;
}

static long write_full(hs_call *call, hs_file *file, hs_cursor *from) {
    return -ENOSPC;
}

static const hs_file_ops null_ops = {.seekable = true, .read = read_nothing, .write = write_nowhere};
const hs_file_ops hs_zero_ops = {.seekable = true, .read = read_zeroes, .write = write_nowhere};
static const hs_file_ops full_ops = {.seekable = true, .read = read_zeroes, .write = write_full};
static const hs_file_ops random_ops = {.seekable = true, .read = read_random, .write = write_nowhere};

const hs_builtin hs_builtin_dev[] = {
    {"null", S_IFCHR | 0666, .device_ops = &null_ops, .device_minor = 3},
    {"zero", S_IFCHR | 0666, .device_ops = &hs_zero_ops, .device_minor = 5},
    {"full", S_IFCHR | 0666, .device_ops = &full_ops, .device_minor = 7},
    {"random", S_IFCHR | 0666, .device_ops = &random_ops, .device_minor = 8},
    {"urandom", S_IFCHR | 0666, .device_ops = &random_ops, .device_minor = 9},
    {"ptmx", S_IFCHR | 0666, .unsupported = "pseudo-terminals"},
    {"tty", S_IFCHR | 0666}, /* gives ENXIO, as for any process without a terminal */
    {"hairspring", S_IFDIR | 0755, .children = hs_builtin_hairspring, .is_opaque = true},
    {"antithesis", S_IFDIR | 0755, .children = hs_builtin_antithesis, .is_opaque = true},
    {"shm", S_IFDIR | S_ISVTX | 0777},
    HS_BUILTIN_LINK("fd", .text = "/proc/self/fd"),
    HS_BUILTIN_LINK("stdin", .text = "/proc/self/fd/0"),
    HS_BUILTIN_LINK("stdout", .text = "/proc/self/fd/1"),
    HS_BUILTIN_LINK("stderr", .text = "/proc/self/fd/2"),
    {0},
};

static void pass_to_output(void *file, void *bytes, size_t size) {
    hs_output_write(((output_file *)file)->stream, bytes, size);
}

static long output_write(hs_call *call, hs_file *file, hs_cursor *from) {
    return hs_cursor_visit(from, PROT_READ, pass_to_output, file);
}

static unsigned output_poll(hs_file *file, hs_thread *thread) {
    return POLLOUT | POLLWRNORM;
}

static long output_ioctl(hs_call *call, hs_file *file, unsigned request, uint64_t argument) {
    int unread = 0;
    return request == FIONREAD ? HS_GUEST_PUT(argument, unread) : -ENOTTY;
}

static int output_reopen(hs_file *file, int flags, hs_file **ret) {
    *ret = hs_output_open(((output_file *)file)->stream, flags);
    (*ret)->inode = file->inode;
    return 0;
}

hs_file *hs_output_open(int stream, int flags) {
    static const hs_file_ops ops = {
        .name = "pipe",
        .mode = S_IFIFO | 0600,
        .read = read_nothing,
        .write = output_write,
        .poll = output_poll,
        .ioctl = output_ioctl,
        .reopen = output_reopen,
    };
    output_file *output = hs_file_new(sizeof *output, &ops, flags);
    output->stream = stream;
    output->file.queue = &output->queue;
    return &output->file;
}
