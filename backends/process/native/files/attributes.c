/* SPDX-License-Identifier: Apache-2.0 */
/* The system calls that change a file's permissions, owner and times. */
#include <sys/time.h>
#include <utime.h>

#include "backends/process/native/files/path.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/memory/guest.h"

enum {
    UNCHANGED_ID = -1,
    NS_PER_US = 1000,
    US_PER_SECOND = 1000000,
};

/* What a call names: a path, or with by_descriptor an open file. */
typedef struct subject {
    int fd;
    uint64_t path;
    int flags;
    bool by_descriptor;
} subject;

static subject at_path(int folder_fd, uint64_t path, int flags) {
    return (subject){.fd = folder_fd, .path = path, .flags = flags};
}

static subject at_descriptor(int fd) {
    return (subject){.fd = fd, .by_descriptor = true};
}

static int find(hs_call *call, subject named, hs_node **ret) {
    if (named.flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    if (!named.by_descriptor)
        return hs_path_find(call, named.fd, named.path, named.flags, ret);
    hs_file *file = hs_fd_get(call->thread->process, named.fd);
    if (!file)
        return -EBADF;
    *ret = hs_file_node(file);
    return 0;
}

/* The guest owns its part of /proc, but cannot change it. */
static bool may_change(const hs_node *node) {
    return node->is_users && !node->builtin;
}

static long change_mode(hs_call *call, subject named, mode_t mode) {
    hs_node *node;
    int r = find(call, named, &node);
    if (r < 0)
        return r;
    if (S_ISLNK(node->mode))
        return -EOPNOTSUPP;
    if (!may_change(node))
        return -EPERM;
    node->mode = (node->mode & S_IFMT) | (mode & ALLPERMS);
    hs_node_mark_changed(node);
    return 0;
}

long hs_sys_chmod(hs_call *call) {
    return change_mode(call, at_path(AT_FDCWD, call->args[0], 0), call->args[1]);
}

long hs_sys_fchmod(hs_call *call) {
    return change_mode(call, at_descriptor((int)call->args[0]), call->args[1]);
}

long hs_sys_fchmodat(hs_call *call) {
    return change_mode(call, at_path((int)call->args[0], call->args[1], 0), call->args[2]);
}

long hs_sys_fchmodat2(hs_call *call) {
    return change_mode(call, at_path((int)call->args[0], call->args[1], (int)call->args[3]), call->args[2]);
}

/* The guest has one user and one group, so all that it may do is name the owner that a file has. */
static long change_owner(hs_call *call, subject named, int user, int group) {
    hs_node *node;
    int r = find(call, named, &node);
    if (r < 0 || (user == UNCHANGED_ID && group == UNCHANGED_ID))
        return r;
    if (!may_change(node) || (user != UNCHANGED_ID && user != HS_GUEST_UID) ||
        (group != UNCHANGED_ID && group != HS_GUEST_GID))
        return -EPERM;
    hs_node_mark_changed(node);
    return 0;
}

long hs_sys_chown(hs_call *call) {
    return change_owner(call, at_path(AT_FDCWD, call->args[0], 0), (int)call->args[1], (int)call->args[2]);
}

long hs_sys_lchown(hs_call *call) {
    return change_owner(call, at_path(AT_FDCWD, call->args[0], AT_SYMLINK_NOFOLLOW), (int)call->args[1],
                        (int)call->args[2]);
}

long hs_sys_fchown(hs_call *call) {
    return change_owner(call, at_descriptor((int)call->args[0]), (int)call->args[1], (int)call->args[2]);
}

long hs_sys_fchownat(hs_call *call) {
    return change_owner(call, at_path((int)call->args[0], call->args[1], (int)call->args[4]),
                        (int)call->args[2], (int)call->args[3]);
}

static bool is_valid(const struct timespec *time) {
    return time->tv_nsec == UTIME_NOW || time->tv_nsec == UTIME_OMIT ||
           (uint64_t)time->tv_nsec < HS_NS_PER_SECOND;
}

static void set_time(struct timespec *field, const struct timespec *wanted, struct timespec now) {
    if (wanted->tv_nsec != UTIME_OMIT)
        *field = wanted->tv_nsec == UTIME_NOW ? now : *wanted;
}

/* times holds the access time and the modification time. NULL means now. */
static long change_times(hs_call *call, subject named, const struct timespec *times) {
    static const struct timespec both_now[2] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};
    if (!times)
        times = both_now;
    if (times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_OMIT)
        return 0;
    named.by_descriptor = named.path == 0 && named.fd != AT_FDCWD;
    hs_node *node;
    int r = find(call, named, &node);
    if (r < 0)
        return r;
    if (!is_valid(&times[0]) || !is_valid(&times[1]))
        return -EINVAL;
    if (!node->is_users && (times[0].tv_nsec != UTIME_NOW || times[1].tv_nsec != UTIME_NOW))
        return -EPERM;
    if (!node->is_users && !hs_node_allows(node, W_OK))
        return -EACCES;
    hs_node_mark_changed(node);
    set_time(&node->accessed, &times[0], node->changed);
    set_time(&node->modified, &times[1], node->changed);
    return 0;
}

long hs_sys_utimensat(hs_call *call) {
    struct timespec times[2];
    if (call->args[2] && HS_GUEST_GET(call->args[2], times) < 0)
        return -EFAULT;
    return change_times(call, at_path((int)call->args[0], call->args[1], (int)call->args[3]),
                        call->args[2] ? times : NULL);
}

static long change_times_us(hs_call *call, subject named, uint64_t address) {
    struct timeval given[2];
    struct timespec times[2];
    if (!address)
        return change_times(call, named, NULL);
    if (HS_GUEST_GET(address, given) < 0)
        return -EFAULT;
    for (size_t i = 0; i < HS_COUNT(times); i++) {
        if ((uint64_t)given[i].tv_usec >= US_PER_SECOND)
            return -EINVAL;
        times[i] = (struct timespec){given[i].tv_sec, given[i].tv_usec * NS_PER_US};
    }
    return change_times(call, named, times);
}

long hs_sys_utimes(hs_call *call) {
    return change_times_us(call, at_path(AT_FDCWD, call->args[0], 0), call->args[1]);
}

long hs_sys_futimesat(hs_call *call) {
    return change_times_us(call, at_path((int)call->args[0], call->args[1], 0), call->args[2]);
}

long hs_sys_utime(hs_call *call) {
    struct utimbuf given = {0};
    if (call->args[1] && HS_GUEST_GET(call->args[1], given) < 0)
        return -EFAULT;
    const struct timespec times[2] = {{given.actime}, {given.modtime}};
    return change_times(call, at_path(AT_FDCWD, call->args[0], 0), call->args[1] ? times : NULL);
}
