/* SPDX-License-Identifier: Apache-2.0 */
/* without LAYERS PROGRAM ARGUMENT...: runs a program as on a host that refuses the layers named. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* With flags, only a call that has one of them in that argument is refused. */
static void refuse_flags(unsigned call, unsigned argument, unsigned flags, unsigned error) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + argument * sizeof(__u64)),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, flags, 0, flags != 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof code / sizeof *code, code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) < 0) {
        perror("load a filter");
        exit(EXIT_FAILURE);
    }
}

static void refuse(unsigned call, unsigned error) {
    refuse_flags(call, 0, 0, error);
}

int main(int argc, char **argv) {
    if (strstr(argv[1], "namespaces")) { /* as Docker does */
        refuse(SYS_clone3, ENOSYS);
        refuse_flags(SYS_clone, 0, CLONE_NEWUSER, EPERM);
        refuse(SYS_unshare, EPERM);
        refuse(SYS_setns, EPERM);
    }
    if (strstr(argv[1], "personality"))
        refuse(SYS_personality, EPERM);
    if (strstr(argv[1], "mount")) /* as Ubuntu's AppArmor does, once the namespaces are made */
        refuse(SYS_mount, EACCES);
    if (strstr(argv[1], "pivot")) /* as on a host that runs from its initramfs */
        refuse(SYS_pivot_root, EINVAL);
    if (strstr(argv[1], "landlock"))
        refuse(SYS_landlock_create_ruleset, ENOSYS);
    if (strstr(argv[1], "seccomp"))
        refuse(SYS_seccomp, ENOSYS);
    if (strstr(argv[1], "counters"))
        refuse(SYS_perf_event_open, ENOENT);
    if (strstr(argv[1], "virtualization")) /* as on bare metal, a counter opens; but it counts nothing */
        refuse(SYS_perf_event_open, 0);
    if (strstr(argv[1], "tmpfile")) /* as on a file system that has no files without a name */
        refuse_flags(SYS_openat, 2, O_TMPFILE & ~O_DIRECTORY, EOPNOTSUPP);
    if (strstr(argv[1], "noreplace")) /* as on NFS */
        refuse_flags(SYS_renameat2, 4, RENAME_NOREPLACE, EINVAL);
    execv(argv[2], argv + 2);
    perror(argv[2]);
    return EXIT_FAILURE;
}
