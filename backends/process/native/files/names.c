/* SPDX-License-Identifier: Apache-2.0 */
/* The system calls that add, remove and move names. Each makes its checks in Linux's order, so that a
 * call that is wrong in two ways gets the same error. */
#include <stdio.h>

#include "backends/process/native/files/disk_io.h"
#include "backends/process/native/files/path.h"
#include "backends/process/native/files/table.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/memory/guest.h"
#include "protocol/base/containers.h"

static bool is_folder(const hs_node *node) {
    return S_ISDIR(node->mode);
}

static bool is_empty(hs_node *folder) {
    HS_AUTO_ARRAY hs_listed *list = hs_folder_list(folder);
    return arrlenu(list) == 0 && hs_folder_check_listing(folder) == 0;
}

static bool is_within(const hs_node *folder, const hs_node *ancestor) {
    while (folder && folder != ancestor)
        folder = folder->parent;
    return folder != NULL;
}

static int walk_to_change(hs_call *call, int folder_fd, uint64_t path, hs_place *ret) {
    return hs_path_walk_guest(call, folder_fd, path, HS_PATH_CHANGE, ret);
}

static int check_new(const hs_place *place, bool for_folder) {
    if (place->node)
        return -EEXIST;
    return place->has_slash && !for_folder ? -ENOENT : hs_folder_check_addition(place->folder);
}

static int check_removal(const hs_place *place, bool as_folder) {
    if (!hs_node_allows(place->folder, W_OK | X_OK))
        return -EACCES;
    if (place->folder->mode & S_ISVTX && !place->folder->is_users && !place->node->is_users)
        return -EPERM;
    if (is_folder(place->node) != as_folder)
        return as_folder ? -ENOTDIR : -EISDIR;
    return 0;
}

/* Leaves the new node in place->node. */
static int make_at(hs_place *place, mode_t mode) {
    int r = check_new(place, S_ISDIR(mode));
    if (r < 0)
        return r;
    if (S_ISCHR(mode) || S_ISBLK(mode))
        return -EPERM;
    r = hs_disk_name(place->folder, place->name, NULL, NULL);
    if (r < 0)
        return r;
    place->node = hs_node_new(mode);
    hs_folder_set(place->folder, place->name, place->node);
    return 0;
}

static long make(hs_call *call, int folder_fd, uint64_t path, mode_t mode) {
    hs_place place;
    int r = walk_to_change(call, folder_fd, path, &place);
    return r < 0 ? r : make_at(&place, mode & ~call->thread->process->files->umask);
}

static mode_t folder_mode(uint64_t mode) {
    return S_IFDIR | (mode & (ACCESSPERMS | S_ISVTX));
}

long hs_sys_mkdir(hs_call *call) {
    return make(call, AT_FDCWD, call->args[0], folder_mode(call->args[1]));
}

long hs_sys_mkdirat(hs_call *call) {
    return make(call, (int)call->args[0], call->args[1], folder_mode(call->args[2]));
}

static long make_special(hs_call *call, int folder_fd, uint64_t path, uint16_t mode) {
    switch (mode & S_IFMT) {
    case 0:
        return make(call, folder_fd, path, S_IFREG | mode);
    case S_IFREG:
    case S_IFIFO:
    case S_IFSOCK:
    case S_IFCHR:
    case S_IFBLK:
        return make(call, folder_fd, path, mode);
    default:
        return S_ISDIR(mode) ? -EPERM : -EINVAL;
    }
}

long hs_sys_mknod(hs_call *call) {
    return make_special(call, AT_FDCWD, call->args[0], call->args[1]);
}

long hs_sys_mknodat(hs_call *call) {
    return make_special(call, (int)call->args[0], call->args[1], call->args[2]);
}

int hs_socket_node_make(hs_process *process, const char *path, uint64_t *ret_inode) {
    hs_place place;
    int r = hs_path_walk(process, AT_FDCWD, path, HS_PATH_CHANGE, &place);
    if (r == 0)
        r = make_at(&place, S_IFSOCK | (ACCESSPERMS & ~process->files->umask));
    if (r == 0)
        *ret_inode = place.node->inode;
    return r == -EEXIST ? -EADDRINUSE : r;
}

int hs_socket_node_find(hs_process *process, const char *path, uint64_t *ret_inode) {
    hs_place place = {0};
    int r = hs_place_check(hs_path_walk(process, AT_FDCWD, path, HS_PATH_FOLLOW, &place), &place);
    if (r < 0)
        return r;
    if (!hs_node_allows(place.node, W_OK))
        return -EACCES;
    if (!S_ISSOCK(place.node->mode))
        return -ECONNREFUSED;
    *ret_inode = place.node->inode;
    return 0;
}

static long make_symbolic_link(hs_call *call, uint64_t target_address, int folder_fd, uint64_t path) {
    char target[PATH_MAX];
    long length = hs_guest_read_text(target_address, target, sizeof target);
    if (length <= 0)
        return length < 0 ? length : -ENOENT;
    hs_place place;
    int r = walk_to_change(call, folder_fd, path, &place);
    if (r < 0 || (r = make_at(&place, S_IFLNK | ACCESSPERMS)) < 0)
        return r;
    place.node->target = hs_arena_strdup(HS_WORLD, target);
    place.node->size = (uint64_t)length;
    return 0;
}

long hs_sys_symlink(hs_call *call) {
    return make_symbolic_link(call, call->args[0], AT_FDCWD, call->args[1]);
}

long hs_sys_symlinkat(hs_call *call) {
    return make_symbolic_link(call, call->args[0], (int)call->args[1], call->args[2]);
}

/* As with fs.protected_hardlinks, which distributions turn on. */
static bool may_link(const hs_node *node) {
    if (node->is_users)
        return !is_folder(node);
    bool grants_rights = node->mode & S_ISUID || (node->mode & S_ISGID && node->mode & S_IXGRP);
    return S_ISREG(node->mode) && !grants_rights && hs_node_allows(node, R_OK | W_OK);
}

static long make_link(hs_call *call, int old_fd, uint64_t old_path, int new_fd, uint64_t new_path,
                      int flags) {
    if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    hs_node *node;
    hs_place place;
    int r = hs_path_find(call, old_fd, old_path,
                         flags & AT_SYMLINK_FOLLOW ? flags : flags | AT_SYMLINK_NOFOLLOW, &node);
    if (r < 0 || (r = walk_to_change(call, new_fd, new_path, &place)) < 0 ||
        (r = check_new(&place, false)) < 0)
        return r;
    if (node->builtin || !node->parent || node->disk != place.folder->disk)
        return -EXDEV;
    if (!may_link(node))
        return -EPERM;
    if (node->links == 0 && !(S_ISREG(node->mode) && node->is_linkable))
        return -ENOENT;
    r = hs_disk_name(place.folder, place.name, NULL, NULL);
    if (r < 0)
        return r;
    if (S_ISREG(node->mode))
        node->is_linkable = false;
    hs_folder_set(place.folder, place.name, node);
    return 0;
}

long hs_sys_link(hs_call *call) {
    return make_link(call, AT_FDCWD, call->args[0], AT_FDCWD, call->args[1], 0);
}

long hs_sys_linkat(hs_call *call) {
    return make_link(call, (int)call->args[0], call->args[1], (int)call->args[2], call->args[3],
                     (int)call->args[4]);
}

static int check_unlink(const hs_place *place) {
    if (hs_place_is_special(place))
        return -EISDIR;
    if (place->has_slash)
        return is_folder(place->node) ? -EISDIR : -ENOTDIR;
    return check_removal(place, false);
}

static int check_rmdir(const hs_place *place) {
    if (hs_place_is_special(place))
        return place->name[0] == '\0' ? -EBUSY : place->name[1] == '\0' ? -EINVAL : -ENOTEMPTY;
    int r = check_removal(place, true);
    return r < 0 || is_empty(place->node) ? r : -ENOTEMPTY;
}

static long remove_name(hs_call *call, int folder_fd, uint64_t path, int flags) {
    if (flags & ~AT_REMOVEDIR)
        return -EINVAL;
    hs_place place;
    int r = walk_to_change(call, folder_fd, path, &place);
    if (r == 0)
        r = !place.node ? -ENOENT : flags ? check_rmdir(&place) : check_unlink(&place);
    if (r == 0)
        r = hs_disk_name(place.folder, place.name, NULL, NULL);
    if (r == 0)
        hs_folder_set(place.folder, place.name, NULL);
    return r;
}

long hs_sys_unlink(hs_call *call) {
    return remove_name(call, AT_FDCWD, call->args[0], 0);
}

long hs_sys_rmdir(hs_call *call) {
    return remove_name(call, AT_FDCWD, call->args[0], AT_REMOVEDIR);
}

long hs_sys_unlinkat(hs_call *call) {
    return remove_name(call, (int)call->args[0], call->args[1], (int)call->args[2]);
}

static int check_rename_paths(const hs_place *old, const hs_place *new, unsigned flags) {
    bool exchange = flags & RENAME_EXCHANGE;
    if (old->folder->disk != new->folder->disk)
        return -EXDEV;
    if (hs_place_is_special(old))
        return -EBUSY;
    if (hs_place_is_special(new))
        return flags & RENAME_NOREPLACE ? -EEXIST : -EBUSY;
    if (!old->node || new->folder->links == 0 || (exchange && !new->node))
        return -ENOENT;
    if (flags & RENAME_NOREPLACE && new->node)
        return -EEXIST;
    if ((old->has_slash && !is_folder(old->node)) ||
        (new->has_slash && !is_folder(exchange ? new->node : old->node)))
        return -ENOTDIR;
    if (is_within(new->folder, old->node))
        return -EINVAL;
    if (new->node && is_within(old->folder, new->node))
        return exchange ? -EINVAL : -ENOTEMPTY;
    return 0;
}

/* A folder that moves has its ".." rewritten. */
static bool may_move(const hs_place *from, const hs_place *to) {
    return from->folder == to->folder || !is_folder(from->node) || hs_node_allows(from->node, W_OK);
}

static int check_rename_rights(const hs_place *old, const hs_place *new, bool exchange) {
    int r = check_removal(old, is_folder(old->node));
    if (r == 0)
        r = new->node ? check_removal(new, is_folder(exchange ? new->node : old->node))
                      : hs_folder_check_addition(new->folder);
    if (r < 0)
        return r;
    if (!may_move(old, new) || (exchange && !may_move(new, old)))
        return -EACCES;
    return !exchange && new->node &&is_folder(new->node) && !is_empty(new->node) ? -ENOTEMPTY : 0;
}

static long move(hs_call *call, int old_fd, uint64_t old_path, int new_fd, uint64_t new_path,
                 unsigned flags) {
    if (flags != 0 && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE)
        return -EINVAL;
    hs_place old, new;
    int r = walk_to_change(call, old_fd, old_path, &old);
    if (r < 0 || (r = walk_to_change(call, new_fd, new_path, &new)) < 0 ||
        (r = check_rename_paths(&old, &new, flags)) < 0)
        return r;
    if (old.node == new.node || (r = check_rename_rights(&old, &new, flags == RENAME_EXCHANGE)) < 0 ||
        (r = hs_disk_name(old.folder, old.name, new.folder, new.name)) < 0)
        return r;

    hs_node *swapped = flags == RENAME_EXCHANGE ? hs_node_ref(new.node) : NULL;
    hs_folder_set(new.folder, new.name, old.node);
    hs_folder_set(old.folder, old.name, swapped);
    hs_node_unref(swapped);
    return 0;
}

long hs_sys_rename(hs_call *call) {
    return move(call, AT_FDCWD, call->args[0], AT_FDCWD, call->args[1], 0);
}

long hs_sys_renameat(hs_call *call) {
    return move(call, (int)call->args[0], call->args[1], (int)call->args[2], call->args[3], 0);
}

long hs_sys_renameat2(hs_call *call) {
    return move(call, (int)call->args[0], call->args[1], (int)call->args[2], call->args[3], call->args[4]);
}
