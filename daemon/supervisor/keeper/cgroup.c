/* SPDX-License-Identifier: Apache-2.0 */
/* Reads and writes the files of a cgroup v2. */
#include "daemon/supervisor/keeper/cgroup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "daemon/supervisor/setting.h"
#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"

enum {
    CPU_PERIOD_US = 100000, /* the kernel's default */
    CPU_QUOTA_US_MIN = 1000,
};

static int set(int cgroup, const char *file, uint64_t number, hs_error *err) {
    HS_AUTO_FREE char *value = hs_format("%" PRIu64, number);
    int r = hs_write_setting(cgroup, file, value);
    return r < 0 ? hs_error_set(err, r, "set the cgroup's %s to %s", file, value) : 0;
}

int hs_cgroup_limit(int cgroup, const hs_allowance *allowance, hs_error *err) {
    (void)hs_write_setting(cgroup, "memory.swap.max", "0"); /* absent where swap is not accounted */
    int r = set(cgroup, "memory.max", allowance->memory_bytes, err);
    r = r ?: set(cgroup, "pids.max", allowance->tasks, err);
    if (allowance->cpus > 0)
        r = r
                ?: set(cgroup, "cpu.max", (uint64_t)HS_MAX(allowance->cpus * CPU_PERIOD_US, CPU_QUOTA_US_MIN),
                       err);
    return r;
}

void hs_cgroup_remove(const char *path) {
    HS_AUTO_CLOSE int cgroup = open(path, O_PATH | O_CLOEXEC);
    (void)hs_write_setting(cgroup, "cgroup.kill", "1");
    (void)rmdir(path);
}

uint64_t hs_cgroup_count(int cgroup, const char *file, const char *key) {
    HS_AUTO_FREE char *text = hs_read_setting(cgroup, file);
    return hs_setting_number(text, key);
}
