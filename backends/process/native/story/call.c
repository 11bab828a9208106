/* SPDX-License-Identifier: Apache-2.0 */
/* Names a call, and the path or descriptor that it concerns. */
#include "backends/process/native/story/call.h"

#include <limits.h>
#include <sys/syscall.h>

#include "backends/process/native/files/file.h"
#include "backends/process/native/memory/guest.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    PATH_BYTES_SHOWN = 100
};

typedef enum subject {
    SUBJECT_NONE,
    SUBJECT_DESCRIPTOR,
    SUBJECT_FIRST_PATH,
    SUBJECT_SECOND_PATH,
} subject;

/* clang-format off */
static subject subject_of(long number) {
    switch (number) {
    case SYS_read: case SYS_write: case SYS_readv: case SYS_writev: case SYS_pread64: case SYS_pwrite64:
    case SYS_flock: case SYS_fsync: case SYS_fdatasync: case SYS_ftruncate:
    case SYS_accept: case SYS_accept4: case SYS_connect: case SYS_shutdown:
    case SYS_sendto: case SYS_recvfrom: case SYS_sendmsg: case SYS_recvmsg:
        return SUBJECT_DESCRIPTOR;
    case SYS_open: case SYS_stat: case SYS_lstat: case SYS_access: case SYS_unlink: case SYS_rename:
    case SYS_link: case SYS_mkdir: case SYS_rmdir: case SYS_truncate: case SYS_chmod: case SYS_readlink:
        return SUBJECT_FIRST_PATH;
    case SYS_openat: case SYS_newfstatat: case SYS_statx: case SYS_faccessat: case SYS_faccessat2:
    case SYS_unlinkat: case SYS_renameat: case SYS_renameat2: case SYS_linkat: case SYS_mkdirat:
        return SUBJECT_SECOND_PATH;
    default:
        return SUBJECT_NONE;
    }
}
/* clang-format on */

bool hs_call_has_subject(const hs_call *call) {
    subject kind = subject_of(call->number);
    if (kind == SUBJECT_DESCRIPTOR) {
        const hs_file *file = hs_fd_get(call->thread->process, (int)call->args[0]);
        return !file || !hs_text_is(file->ops->name, "eventfd");
    }
    char first = '\0';
    return kind && HS_GUEST_GET(call->args[kind - SUBJECT_FIRST_PATH], first) == 0 && first;
}

char *hs_call_words(const hs_call *call) {
    const char *name = hs_call_name(call->number) ?: "an unknown call";
    subject kind = subject_of(call->number);
    if (kind == SUBJECT_DESCRIPTOR) {
        int fd = (int)call->args[0];
        const hs_file *file = hs_fd_get(call->thread->process, fd);
        return hs_format("%s(%s %d)", name, file && file->ops->name ? file->ops->name : "fd", fd);
    }
    char path[PATH_MAX];
    long length = kind ? hs_guest_read_text(call->args[kind - SUBJECT_FIRST_PATH], path, sizeof path) : 0;
    if (length <= 0)
        return hs_strdup(name);
    long cut = HS_MAX(length - PATH_BYTES_SHOWN, 0);
    return hs_format("%s(\"%s%s\")", name, cut ? "..." : "", path + cut);
}
