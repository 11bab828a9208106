/* SPDX-License-Identifier: Apache-2.0 */
/* Turns the terms into a Landlock ruleset. */
#include "backends/confine/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol/base/fd.h"
#include "protocol/job/sandbox.h"

/* What is newer than the headers of the oldest systems that we build on. */
enum {
    ACCESS_REFER = 1 << 13,    /* ABI 2 */
    ACCESS_TRUNCATE = 1 << 14, /* ABI 3 */
    SCOPE_SIGNAL = 1 << 1,
};

typedef struct ruleset_attributes {
    uint64_t handled_access_fs;
    uint64_t handled_access_net;
    uint64_t scoped;
} ruleset_attributes;

enum {
    ACCESS_ABI_1 = ACCESS_REFER - 1,
    ACCESS_READ = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    ACCESS_DEVICE = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE,
};

/* A path that cannot be added stays out of reach, which is the safe side. */
static void allow(int ruleset, const char *path, uint64_t access) {
    HS_AUTO_CLOSE int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return;
    if (!S_ISDIR(status.st_mode))
        access &= ~(uint64_t)LANDLOCK_ACCESS_FS_READ_DIR;
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = fd};
    (void)syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static void allow_each(int ruleset, json_object *paths, uint64_t access) {
    HS_VALUE_FOREACH(path, paths)
        allow(ruleset, hs_value_text(path), access);
}

int hs_landlock_restrict(const hs_terms *terms, const char *scratch, hs_error *err) {
    uint64_t abi = terms->landlock_abi;
    ruleset_attributes attributes = {
        .handled_access_fs = ACCESS_ABI_1 | (abi >= 2 ? ACCESS_REFER : 0) | (abi >= 3 ? ACCESS_TRUNCATE : 0),
        .scoped = abi >= HS_LANDLOCK_ABI_SIGNALS ? SCOPE_SIGNAL : 0,
    };
    HS_AUTO_CLOSE int ruleset = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (ruleset < 0)
        return hs_error_set(err, -errno, "create a Landlock ruleset");

    allow_each(ruleset, terms->readable, ACCESS_READ);
    allow_each(ruleset, terms->listable, LANDLOCK_ACCESS_FS_READ_DIR);
    allow_each(ruleset, terms->devices, ACCESS_DEVICE);
    allow(ruleset, scratch, attributes.handled_access_fs);
    if (terms->namespaces) {
        allow(ruleset, "/tmp", attributes.handled_access_fs);
        allow(ruleset, "/dev/shm", attributes.handled_access_fs);
    }
    if (syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        return hs_error_set(err, -errno, "enforce the Landlock ruleset");
    return 0;
}
