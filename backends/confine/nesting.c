/* SPDX-License-Identifier: Apache-2.0 */
/* Closes the two ways from a nested namespace to the host: being root, and mounting the cgroup tree. */
#include "backends/confine/nesting.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "protocol/base/fd.h"

enum {
    NOBODY = 65534
};

/* Only the owner of a cgroup namespace may mount the tree, in which it could lift its own limits. */
static int forbid_cgroup_namespaces(hs_error *err) {
    HS_AUTO_CLOSE int limit = open("/proc/sys/user/max_cgroup_namespaces", O_WRONLY | O_CLOEXEC);
    if (limit < 0 || write(limit, "0", 1) < 0)
        return hs_error_set(err, -errno, "forbid cgroup namespaces");
    return 0;
}

/* The host's root may write the kernel's settings with no capability. A rootless container's may not. */
static int stop_being_root(hs_error *err) {
    if (access("/proc/sys/kernel/panic", W_OK) < 0)
        return 0;
    if (prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) < 0 || setgroups(0, NULL) < 0 ||
        setresgid(NOBODY, NOBODY, NOBODY) < 0 || setresuid(NOBODY, NOBODY, NOBODY) < 0 ||
        prctl(PR_SET_SECUREBITS, 0) < 0)
        return hs_error_set(err, -errno, "change from root to nobody, as Hermit must be run");
    return 0;
}

int hs_nesting_make_safe(hs_error *err) {
    return forbid_cgroup_namespaces(err) ?: stop_being_root(err);
}
