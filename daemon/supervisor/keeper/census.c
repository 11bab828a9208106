/* SPDX-License-Identifier: Apache-2.0 */
/* Walks the tree of our descendants. Orphans stay in it, since the keeper is a subreaper. */
#include "daemon/supervisor/keeper/census.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/supervisor/setting.h"
#include "protocol/base/containers.h"
#include "protocol/base/path.h"

enum {
    STAT_BLOCK_BYTES = 512
};

static char *read_about(pid_t pid, const char *file) {
    HS_AUTO_FREE char *path = hs_format("/proc/%d/%s", pid, file);
    return hs_read_setting(AT_FDCWD, path);
}

static DIR *list_about(pid_t pid, const char *folder) {
    HS_AUTO_FREE char *path = hs_format("/proc/%d/%s", pid, folder);
    return opendir(path);
}

/* Returns how many threads the process has. */
static uint64_t add_children(pid_t pid, pid_t **children) {
    uint64_t threads = 0;
    HS_AUTO_FOLDER DIR *tasks = list_about(pid, "task");
    for (struct dirent *task; (task = hs_folder_next(tasks)); threads++) {
        HS_AUTO_FREE char *name = hs_path_join(task->d_name, "children");
        HS_AUTO_FREE char *list = hs_read_setting(dirfd(tasks), name);
        char *rest = list;
        for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
            arrput(*children, child);
    }
    return threads;
}

static uint64_t resident_bytes(pid_t pid) {
    HS_AUTO_FREE char *sizes = read_about(pid, "statm");
    return strtoull(strchrnul(sizes, ' '), NULL, 10) * (uint64_t)getpagesize();
}

static hs_group *find_group(hs_group **groups, pid_t id) {
    HS_FOREACH(group, *groups)
        if (group->id == id)
            return group;
    arrput(*groups, (hs_group){.id = id});
    return &arrlast(*groups);
}

hs_group *hs_census_take(void) {
    hs_group *groups = NULL;
    HS_AUTO_ARRAY pid_t *found = NULL;
    pid_t ours = getpgrp();
    (void)add_children(getpid(), &found);
    for (size_t i = 0; i < arrlenu(found); i++) {
        pid_t pid = found[i], id = getpgid(pid);
        uint64_t threads = add_children(pid, &found);
        if (id <= 0 || id == ours)
            continue;
        hs_group *group = find_group(&groups, id);
        arrput(group->members, pid);
        group->tasks += threads;
        group->memory_bytes += resident_bytes(pid);
    }
    return groups;
}

void hs_census_free(hs_group *groups) {
    HS_FOREACH(group, groups)
        arrfree(group->members);
    arrfree(groups);
}

uint64_t hs_group_file_bytes(const hs_group *group) {
    struct {
        uint64_t key;
    } *counted = NULL;
    uint64_t bytes = 0;
    HS_FOREACH(pid, group->members) {
        HS_AUTO_FOLDER DIR *descriptors = list_about(*pid, "fd");
        for (struct dirent *entry; (entry = hs_folder_next(descriptors));) {
            struct stat file;
            if (fstatat(dirfd(descriptors), entry->d_name, &file, 0) < 0 || !S_ISREG(file.st_mode) ||
                file.st_nlink > 0 || hmgeti(counted, file.st_ino) >= 0)
                continue;
            hmputs(counted, (__typeof__(*counted)){file.st_ino});
            bytes += (uint64_t)file.st_blocks * STAT_BLOCK_BYTES;
        }
    }
    hmfree(counted);
    return bytes;
}

uint64_t hs_group_measure(const hs_group *group, uint64_t file_bytes) {
    uint64_t private_bytes = 0, shared_bytes = 0;
    HS_FOREACH(pid, group->members) {
        HS_AUTO_FREE char *shares = read_about(*pid, "smaps_rollup"); /* empty if it is not dumpable */
        private_bytes += *shares ? hs_setting_number(shares, "Pss_Anon:") * HS_KIB : resident_bytes(*pid);
        shared_bytes += hs_setting_number(shares, "Pss_Shmem:") * HS_KIB;
    }
    return private_bytes + HS_MAX(shared_bytes, file_bytes); /* a mapped memory file is in both */
}
