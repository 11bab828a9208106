/* SPDX-License-Identifier: Apache-2.0 */
/* Starts the file system, and takes it through snapshots. */
#include "backends/process/native/files/files.h"

#include "backends/process/native/files/builtin.h"
#include "backends/process/native/files/devices.h"
#include "backends/process/native/files/disk.h"
#include "backends/process/native/files/path.h"
#include "backends/process/native/files/table.h"
#include "backends/process/native/files/top.h"
#include "protocol/base/alloc.h"

int hs_files_init(hs_error *err) {
    hs_host_init();
    return hs_store_init(err);
}

/* The sandbox hides most of the user's home folder, and often the folder itself. */
static void provide_home(const char *home) {
    hs_tree()->home = hs_arena_strdup(HS_WORLD, home && home[0] == '/' ? home : "/tmp");
    HS_AUTO_FREE char *names = hs_strdup(hs_tree()->home);
    hs_node *folder = hs_root();
    char *rest = names;
    for (const char *name; folder && (name = strsep(&rest, "/"));) {
        if (strlen(name) > NAME_MAX || strcmp(name, "..") == 0 || hs_builtin_is_opaque(folder))
            return;
        if (*name && strcmp(name, ".") != 0)
            folder = hs_folder_provide(folder, name);
    }
    if (folder && !folder->builtin)
        folder->is_users = folder->is_groups = true;
}

static hs_file *open_input(void) {
    hs_node *null = hs_folder_find(hs_folder_find(hs_root(), "dev"), "null");
    hs_file *file = hs_file_new(sizeof(hs_file), null->builtin->device_ops, O_RDONLY | HS_O_LARGEFILE);
    file->node = hs_node_ref(null);
    return file;
}

static void make_tree(const char *home) {
    if (!hs_tree()) {
        hs_the_world->file_system = HS_WORLD_NEW(hs_file_system);
        hs_store_boot();
    }
    hs_tree_boot(&hs_builtin_root);
    hs_disk_attach(hs_here());
    provide_home(home);
    hs_node *data = hs_the_options.cluster ? hs_folder_provide(hs_root(), &HS_DATA_FOLDER[1]) : NULL;
    if (data)
        data->is_users = data->is_groups = true;
}

int hs_files_boot(hs_process *first, const char *cwd, const char *home, hs_error *err) {
    if (!hs_root())
        make_tree(home);

    first->files = HS_WORLD_NEW(struct hs_files);
    first->files->umask = S_IWGRP | S_IWOTH;
    first->files->cwd = hs_root();
    hs_place place = {0};
    int r = hs_place_check(hs_path_walk(first, AT_FDCWD, cwd, HS_PATH_FOLLOW, &place), &place);
    if (r < 0 || !S_ISDIR(place.node->mode))
        return hs_error_set(err, r < 0 ? r : -ENOTDIR, "enter the working directory %s", cwd);
    first->files->cwd = hs_node_ref(place.node);

    hs_fd_set(first, STDIN_FILENO, open_input(), false);
    hs_fd_set(first, STDOUT_FILENO, hs_output_open(STDOUT_FILENO, O_WRONLY), false);
    hs_fd_set(first, STDERR_FILENO, hs_output_open(STDERR_FILENO, O_WRONLY), false);
    return 0;
}

int hs_files_read_written(const char *absolute_path, size_t bytes_max, char **ret, size_t *ret_size) {
    /* No process may be left to look from. */
    hs_process onlooker = {.files = &(struct hs_files){.cwd = hs_root()}};
    hs_place place = {0};
    int r = hs_place_check(hs_path_walk(&onlooker, AT_FDCWD, absolute_path, HS_PATH_FOLLOW, &place), &place);
    if (r < 0)
        return r;
    const hs_node *node = place.node;
    if (!S_ISREG(node->mode) || !node->slot)
        return -ENOENT;
    if (node->size > bytes_max)
        return -EFBIG;
    HS_AUTO_FREE char *bytes = hs_alloc(node->size + 1, 1);
    r = hs_slot_read(node->slot, 0, bytes, node->size);
    if (r < 0)
        return r;
    *ret = HS_TAKE(bytes);
    *ret_size = node->size;
    return 0;
}

void hs_files_save(void) {
    hs_store_save();
}

void hs_files_restore(void) {
    hs_store_restore();
}
