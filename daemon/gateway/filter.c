/* SPDX-License-Identifier: Apache-2.0 */
/* Allows the calls that libev, libmicrohttpd, GnuTLS and the C library make while serving. */
#include "daemon/gateway/filter.h"

#include <seccomp.h>
#include <unistd.h>

#include "daemon/supervisor/keeper_spawn.h"
#include "protocol/base/alloc.h"

HS_DEFINE_CLEANUP(scmp_filter_ctx, seccomp_release)

static const char *const allowed[] = {
    "accept",       "accept4",        "brk",          "clock_gettime", "clock_nanosleep",
    "close",        "epoll_create1",  "epoll_ctl",    "epoll_pwait",   "epoll_wait",
    "exit",         "exit_group",     "fcntl",        "futex",         "getpid",
    "getrandom",    "getsockname",    "getsockopt",   "gettid",        "gettimeofday",
    "madvise",      "mmap",           "mremap",       "munmap",        "poll",
    "ppoll",        "read",           "recvfrom",     "recvmsg",       "restart_syscall",
    "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sendmsg",       "sendto",
    "setsockopt",   "shutdown",       "time",         "write",         "writev",
};

int hs_gateway_confine(hs_error *err) {
    /* The sanitizers read /proc and start a tracer to make their reports. */
    uint32_t otherwise = HS_SANITIZED ? SCMP_ACT_LOG : SCMP_ACT_ERRNO(EPERM);
    HS_CLEANUP(seccomp_releasep) scmp_filter_ctx filter = hs_allocated(seccomp_init(otherwise));
    int r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1, /* for abort */
                             SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid()));
    for (size_t i = 0; r == 0 && i < HS_COUNT(allowed); i++)
        r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(allowed[i]), 0);
    if (r == 0)
        r = seccomp_load(filter);
    return r < 0 ? hs_error_set(err, r, "install the gateway's seccomp filter") : 0;
}
