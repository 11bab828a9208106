/* SPDX-License-Identifier: Apache-2.0 */
/* Examines, lists and opens the host's files, and remembers the answers. */
#include "backends/process/native/files/host.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

#include "backends/process/native/kernel/ending.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/path.h"
#include "protocol/base/text.h"

enum {
    /* After this many, the folder is listed instead, so that random names cannot fill the memory. */
    MISSES_MAX = 64,
    UNPINNED_FILES_MAX = 256,
    BUNDLE_DEPTH_MAX = 4,
};

static struct {
    hs_host_file *root;
    hs_host_file *unpinned[UNPINNED_FILES_MAX]; /* a ring of those that were opened last */
    size_t next_unpinned;
} * host;

size_t hs_name_search(const void *items, size_t count,
                      const char *(*name_at)(const void *items, size_t index), const char *name,
                      bool *ret_found) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(name_at(items, middle), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *ret_found = low < count && strcmp(name_at(items, low), name) == 0;
    return low;
}

static const char *child_name(const void *children, size_t index) {
    return ((hs_host_file *const *)children)[index]->name;
}

static hs_host_file *file_new(const char *folder, const char *name) {
    HS_AUTO_FREE char *path = hs_format("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
    hs_host_file *file = hs_arena_alloc(HS_LASTING, sizeof *file);
    file->path = hs_arena_strdup(HS_LASTING, path);
    file->name = strrchr(file->path, '/') + 1;
    file->fd = -1;
    return file;
}

static void examine(hs_host_file *file) {
    struct stat status;
    file->examined = true;
    file->mode = 0;
    if (lstat(file->path, &status) < 0)
        return;
    file->mode = status.st_mode;
    file->is_users = status.st_uid == geteuid() || geteuid() == 0;
    file->is_groups = (status.st_mode & (S_IRGRP | S_IROTH)) == S_IRGRP && access(file->path, R_OK) == 0;
    file->size = (uint64_t)status.st_size;
    file->modified = status.st_mtim;
    if (S_ISLNK(status.st_mode)) {
        char target[PATH_MAX] = "";
        file->size = (uint64_t)HS_MAX(readlink(file->path, target, sizeof target - 1), 0);
        file->target = hs_arena_strdup(HS_LASTING, target);
    }
}

void hs_host_init(void) {
    /* Every file that a guest maps keeps a descriptor. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    host = hs_arena_alloc(HS_LASTING, sizeof *host);
    host->root = file_new("", "");
    examine(host->root);
}

hs_host_file *hs_host_root(void) {
    return host->root;
}

hs_host_file *hs_host_child(hs_host_file *folder, const char *name) {
    if (folder->misses == MISSES_MAX)
        (void)hs_host_list(folder);
    bool found;
    size_t index = hs_name_search(folder->children.items, folder->children.count, child_name, name, &found);
    if (!found && folder->listed)
        return NULL;
    if (!found)
        *HS_VECTOR_INSERT(HS_LASTING, &folder->children, index, 1) = file_new(folder->path, name);

    hs_host_file *child = folder->children.items[index];
    if (!child->examined) {
        examine(child);
        folder->misses += child->mode == 0;
    }
    return child->mode ? child : NULL;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(child_name(a, 0), child_name(b, 0));
}

static int refusal(const hs_host_file *file) {
    int error = errno;
    if (error != EACCES)
        hs_end_unrated(HS_UNRATED_HOST_FAILURE, "open %s: %s", file->path, strerror(error));
    return -error;
}

/* Whatever --bundle-dir named, the folders that were made for it hold bundles and nothing else. */
static bool is_bundles(const char *path, bool is_folder, int depth) {
    if (hs_text_ends_with(path, ".hairspring"))
        return true;
    HS_AUTO_FOLDER DIR *entries = is_folder && depth < BUNDLE_DEPTH_MAX ? opendir(path) : NULL;
    bool any = false;
    for (const struct dirent *entry; (entry = hs_folder_next(entries)); any = true) {
        HS_AUTO_FREE char *child = hs_path_join(path, entry->d_name);
        if (!is_bundles(child, entry->d_type == DT_DIR, depth + 1))
            return false;
    }
    return any;
}

int hs_host_list(hs_host_file *folder) {
    if (folder->listed)
        return 0;
    HS_AUTO_FOLDER DIR *entries = opendir(folder->path);
    if (!entries)
        return refusal(folder);
    size_t known = folder->children.count;
    for (const struct dirent *entry; (entry = hs_folder_next(entries));) {
        bool found;
        (void)hs_name_search(folder->children.items, known, child_name, entry->d_name, &found);
        if (found)
            continue;
        hs_host_file *child = file_new(folder->path, entry->d_name);
        child->mode = DTTOIF(entry->d_type);
        if (entry->d_type == DT_UNKNOWN)
            examine(child);
        *HS_VECTOR_PUSH(HS_LASTING, &folder->children) = child;
    }
    if (folder->children.count > known)
        qsort(folder->children.items, folder->children.count, sizeof(hs_host_file *), compare_names);
    if (hs_path_within(folder->path, hs_the_options.project))
        HS_VECTOR_FOREACH(child, &folder->children)
            (*child)->is_bundles = is_bundles((*child)->path, S_ISDIR((*child)->mode), 0);
    folder->listed = true;
    return 0;
}

static void close_oldest_for(hs_host_file *file) {
    hs_host_file **oldest = &host->unpinned[host->next_unpinned++ % UNPINNED_FILES_MAX];
    if (*oldest && !(*oldest)->pinned)
        hs_closep(&(*oldest)->fd);
    *oldest = file;
}

int hs_host_open(hs_host_file *file, bool pin) {
    if (file->fd < 0) {
        close_oldest_for(file);
        file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    }
    if (file->fd < 0)
        return refusal(file);
    file->pinned |= pin;
    return file->fd;
}

uint64_t hs_host_inode(const char *path) {
    /* 53 bits, so that it survives as a JavaScript number. */
    return XXH3_64bits(path, strlen(path)) >> 12 | UINT64_C(1) << 52;
}
