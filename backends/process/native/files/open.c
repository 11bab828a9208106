/* SPDX-License-Identifier: Apache-2.0 */
/* Opens files: for a descriptor, to run, or to map. */
#include "backends/process/native/files/open.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "backends/process/native/files/builtin.h"
#include "backends/process/native/files/devices.h"
#include "backends/process/native/files/disk_io.h"
#include "backends/process/native/files/listing.h"
#include "backends/process/native/files/path.h"
#include "backends/process/native/files/regular.h"
#include "backends/process/native/files/table.h"
#include "backends/process/native/files/text_file.h"
#include "backends/process/native/files/usage.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/memory/guest.h"
#include "protocol/base/alloc.h"

enum {
    PATH_ONLY_FLAGS = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    KEPT_FLAGS = O_ACCMODE | O_APPEND | O_NONBLOCK | O_SYNC | O_DIRECT | O_NOFOLLOW | O_NOATIME | O_TMPFILE,
    UNNAMED = O_TMPFILE & ~O_DIRECTORY,
    MEMORY_NAME_BYTES_MAX = 250,
    /* MFD_NOEXEC_SEAL and MFD_EXEC are refused, as before Linux 6.3. */
    MEMORY_FLAGS = MFD_CLOEXEC | MFD_ALLOW_SEALING,
};

static int access_for(int flags) {
    int access = (flags & O_ACCMODE) == O_RDONLY   ? R_OK
                 : (flags & O_ACCMODE) == O_WRONLY ? W_OK
                                                   : R_OK | W_OK;
    return flags & O_TRUNC ? access | W_OK : access;
}

static int check_existing(const hs_node *node, int flags) {
    if (flags & O_CREAT && flags & O_EXCL)
        return -EEXIST;
    if (flags & O_DIRECTORY && !S_ISDIR(node->mode))
        return -ENOTDIR;
    if (flags & O_PATH)
        return 0;
    if (S_ISLNK(node->mode))
        return -ELOOP;
    if (S_ISDIR(node->mode) && (flags & O_CREAT || access_for(flags) & W_OK))
        return -EISDIR;
    return hs_node_allows(node, access_for(flags)) ? 0 : -EACCES;
}

/* A regular file that is in no folder, although its path names one. */
static hs_node *unnamed_new(hs_node *folder, const char *name, mode_t mode) {
    hs_node *node = hs_node_new(S_IFREG | mode);
    hs_node_place(node, folder, name);
    node->deleted = true;
    return node;
}

static int create_unnamed(hs_node *folder, int flags, mode_t mode, hs_node **ret) {
    int r = S_ISDIR(folder->mode) ? hs_folder_check_addition(folder) : -ENOTDIR;
    if (r < 0)
        return r;
    HS_AUTO_FREE char *name = hs_format("#%" PRIu64, hs_tree()->last_inode + 1);
    *ret = unnamed_new(folder, name, mode);
    (*ret)->is_linkable = !(flags & O_EXCL);
    return 0;
}

static int create(const hs_place *place, mode_t mode, hs_node **ret) {
    int r = hs_folder_check_addition(place->folder);
    if (r < 0 || (r = hs_disk_name(place->folder, place->name, NULL, NULL)) < 0)
        return r;
    *ret = hs_node_new(S_IFREG | mode);
    hs_folder_set(place->folder, place->name, *ret);
    return 0;
}

static int find_or_create(hs_call *call, int folder_fd, uint64_t path, int flags, mode_t mode,
                          hs_node **ret) {
    bool follows = !(flags & O_NOFOLLOW) && !(flags & O_CREAT && flags & O_EXCL);
    unsigned path_flags = (follows ? HS_PATH_FOLLOW : 0) | (flags & O_CREAT ? HS_PATH_CHANGE : 0);
    hs_place place;
    int r = hs_path_walk_guest(call, folder_fd, path, path_flags, &place);
    if (r < 0)
        return r;
    if (flags & O_CREAT && place.has_slash && !hs_place_is_special(&place))
        return -EISDIR;
    if (!place.node)
        return flags & O_CREAT ? create(&place, mode, ret) : -ENOENT;
    if (flags & UNNAMED)
        return create_unnamed(place.node, flags, mode, ret);
    r = check_existing(place.node, place.has_slash ? flags | O_DIRECTORY : flags);
    if (r < 0)
        return r;
    *ret = place.node;
    return 0;
}

static int open_regular(hs_thread *thread, hs_node *node, int flags, hs_file **ret) {
    if (access_for(flags) & W_OK && hs_node_is_running(node))
        return -ETXTBSY;
    int r = 0;
    if (flags & O_TRUNC) {
        r = hs_regular_resize(thread, node, 0);
    } else if (node->host && !node->slot && access_for(flags) & R_OK) {
        r = hs_host_open(node->host, false);
        if (r >= 0)
            hs_usage_note_input(node);
        else if (r == -EACCES)
            hs_usage_note_refused(node);
    }
    if (r < 0)
        return r;
    *ret = hs_file_new(sizeof(hs_file), &hs_regular_ops, flags);
    (*ret)->is_writer = hs_file_writes(*ret);
    node->writers += (*ret)->is_writer;
    return 0;
}

static int open_folder(hs_node *node, int flags, hs_file **ret) {
    int r = hs_folder_check_listing(node);
    if (r == 0)
        *ret = hs_listing_open(flags);
    return r;
}

static long open_node(hs_call *call, hs_node *node, int flags, hs_file **ret) {
    static const hs_file_ops path_only_ops = {0};
    const hs_builtin *builtin = node->builtin;
    if (flags & O_PATH)
        *ret = hs_file_new(sizeof(hs_file), &path_only_ops, flags);
    else if (S_ISDIR(node->mode))
        return open_folder(node, flags, ret);
    else if (S_ISREG(node->mode) && builtin)
        *ret = hs_builtin_open(flags);
    else if (S_ISREG(node->mode))
        return open_regular(call->thread, node, flags, ret);
    else if (builtin && builtin->unsupported)
        return hs_unsupported("%s", builtin->unsupported);
    else if (builtin && builtin->device_ops)
        *ret = hs_file_new(builtin->device_ops->size ?: sizeof(hs_file), builtin->device_ops, flags);
    else if (node->anonymous && node->anonymous->ops->reopen)
        return node->anonymous->ops->reopen(node->anonymous, flags, ret);
    else if (S_ISFIFO(node->mode) && node->parent)
        return hs_fifo_open(node->inode, flags, ret);
    else
        return -ENXIO;
    return 0;
}

static hs_file *attach(hs_file *file, hs_node *node, int flags) {
    file->flags = flags & O_PATH ? flags & ~O_CLOEXEC : (flags & KEPT_FLAGS) | HS_O_LARGEFILE;
    /* A pipe that is opened anew may outlive the file that node stands for, so it gets its own. */
    if (!node->anonymous || flags & O_PATH)
        file->node = hs_node_ref(node);
    file->inode = node->inode;
    if (S_ISREG(node->mode))
        file->sync_errors = node->sync_errors;
    return file;
}

/* The call holds the open FIFO while it waits, so that the other end finds it. */
static long finish_fifo(hs_call *call, int flags) {
    long r = hs_fifo_await_partner(call, call->held);
    return r < 0 ? r : hs_fd_install(call->thread->process, hs_file_ref(call->held), flags & O_CLOEXEC);
}

static long open_at(hs_call *call, int folder_fd, uint64_t path, int flags, mode_t mode) {
    hs_process *process = call->thread->process;
    if (call->held)
        return finish_fifo(call, flags);
    if (flags & O_PATH)
        flags &= PATH_ONLY_FLAGS;
    if ((flags & O_CREAT && flags & O_DIRECTORY) ||
        (flags & UNNAMED && (!(flags & O_DIRECTORY) || (flags & O_ACCMODE) == O_RDONLY)))
        return -EINVAL;
    if (!hs_fd_is_available(process))
        return -EMFILE;

    hs_node *node;
    hs_file *file = NULL;
    long r = find_or_create(call, folder_fd, path, flags, mode & ALLPERMS & ~process->files->umask, &node);
    if (r >= 0)
        r = open_node(call, node, flags, &file);
    if (!file)
        return r;
    attach(file, node, flags);
    if (!S_ISFIFO(node->mode) || !node->parent || flags & O_PATH)
        return hs_fd_install(process, file, flags & O_CLOEXEC);
    hs_file_hold(call, file);
    return finish_fifo(call, flags);
}

long hs_sys_open(hs_call *call) {
    return open_at(call, AT_FDCWD, call->args[0], (int)call->args[1], call->args[2]);
}

long hs_sys_openat(hs_call *call) {
    return open_at(call, (int)call->args[0], call->args[1], (int)call->args[2], call->args[3]);
}

long hs_sys_creat(hs_call *call) {
    return open_at(call, AT_FDCWD, call->args[0], O_CREAT | O_WRONLY | O_TRUNC, call->args[1]);
}

void hs_files_give_input(hs_process *process, const void *bytes, size_t size) {
    hs_node *node = unnamed_new(process->machine->root, "memfd:input", DEFFILEMODE);
    node->disk = NULL;
    node->slot = hs_slot_new();
    node->size = size;
    (void)hs_slot_write(node->slot, 0, bytes, size);
    hs_fd_set(process, STDIN_FILENO, attach(hs_file_new(sizeof(hs_file), &hs_regular_ops, 0), node, O_RDONLY),
              false);
}

long hs_sys_memfd_create(hs_call *call) {
    unsigned flags = call->args[1];
    char name[MEMORY_NAME_BYTES_MAX];
    long r = flags & ~MEMORY_FLAGS ? -EINVAL : hs_guest_read_text(call->args[0], name, sizeof name);
    if (r < 0)
        return r == -ENAMETOOLONG ? -EINVAL : r;
    HS_AUTO_FREE char *label = hs_format("memfd:%s", name);
    hs_node *node = unnamed_new(hs_root(), label, ACCESSPERMS);
    node->disk = NULL;
    if (flags & MFD_ALLOW_SEALING)
        node->seals = 0;
    hs_file *file = attach(hs_file_new(sizeof(hs_file), &hs_regular_ops, 0), node, O_RDWR);
    return hs_fd_install(call->thread->process, file, flags & MFD_CLOEXEC);
}

int hs_files_open_program(hs_process *process, int folder_fd, const char *path, int flags, hs_node **held,
                          hs_backing *ret) {
    if (flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW))
        return -EINVAL;
    hs_place place = {0};
    int r = hs_place_check(hs_path_walk(process, folder_fd, path, hs_path_flags(flags), &place), &place);
    if (r < 0)
        return r;
    if (S_ISLNK(place.node->mode))
        return -ELOOP;
    if (!S_ISREG(place.node->mode) || place.node->builtin || !hs_node_allows(place.node, X_OK))
        return -EACCES;
    if (place.node->writers > 0)
        return -ETXTBSY;
    hs_node *old = *held;
    *held = hs_node_ref(place.node);
    hs_node_unref(old);
    r = hs_regular_backing(place.node, false, false, ret);
    if (r == 0 && !place.node->slot)
        hs_usage_note_input(place.node);
    return r;
}

int hs_files_backing(hs_process *process, int fd, int prot, bool shared, hs_backing *ret) {
    const hs_file *file = hs_fd_get(process, fd);
    if (!file)
        return -EBADF;
    bool stores = shared && prot & PROT_WRITE;
    if (!hs_file_reads(file) || (stores && !hs_file_writes(file)))
        return -EACCES;
    if (file->ops == &hs_zero_ops)
        return 1;
    if (file->ops != &hs_regular_ops)
        return -ENODEV;
    bool is_sealed = file->node->seals & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE);
    if (stores && is_sealed)
        return -EPERM;
    int r = hs_regular_backing(file->node, shared, hs_file_writes(file), ret);
    ret->is_read_only = shared && (is_sealed || !hs_file_writes(file));
    if (r == 0 && stores)
        hs_files_allow_stores(ret);
    return r;
}

void hs_files_allow_stores(const hs_backing *backing) {
    hs_node *file = hs_backing_file(backing);
    if (file)
        hs_disk_watch(file);
}

int hs_files_sync_mapped(const hs_backing *backing, uint64_t start, uint64_t end) {
    hs_node *file = hs_backing_file(backing);
    return file ? hs_disk_sync(file, NULL, start, end) : 0;
}

int hs_files_shared_memory(uint64_t size, hs_backing *ret) {
    if (size > HS_SLOT_BYTES)
        return -ENOMEM;
    hs_slot *slot = hs_slot_new();
    *ret = hs_slot_backing(slot, size, NULL, true);
    hs_slot_free(slot);
    return 0;
}
