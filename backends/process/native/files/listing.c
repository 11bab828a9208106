/* SPDX-License-Identifier: Apache-2.0 */
/* Lists folders. The listing is taken by the first read from the start, which POSIX allows, so that a
 * position in it stays good while the guest removes what it has seen. */
#include "backends/process/native/files/listing.h"

#include <dirent.h>

#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/memory/guest.h"
#include "protocol/base/containers.h"

/* Records in the form of struct dirent64. A position is the offset of one. */
typedef struct listing {
    hs_file file;
    HS_VECTOR(uint8_t) records;
} listing;

enum {
    HEADER_BYTES = offsetof(struct dirent64, d_name),
    RECORD_ALIGNMENT = 8,
};

static long listing_read(hs_call *call, hs_file *file, hs_cursor *to) {
    return -EISDIR;
}

static void listing_close(hs_file *file) {
    hs_arena_free(((listing *)file)->records.items);
}

static const hs_file_ops listing_ops = {.seekable = true, .read = listing_read, .close = listing_close};

hs_file *hs_listing_open(int flags) {
    return hs_file_new(sizeof(listing), &listing_ops, flags);
}

static void add_record(listing *opened, const char *name, uint64_t inode, mode_t mode) {
    size_t size = (HEADER_BYTES + strlen(name) + RECORD_ALIGNMENT) / RECORD_ALIGNMENT * RECORD_ALIGNMENT;
    struct dirent64 record = {
        .d_ino = inode,
        .d_off = (off64_t)(opened->records.count + size),
        .d_reclen = size,
        .d_type = IFTODT(mode),
    };
    memcpy(record.d_name, name, strlen(name));
    memcpy(HS_VECTOR_INSERT(HS_WORLD, &opened->records, opened->records.count, size), &record, size);
}

static void take_listing(listing *opened) {
    hs_node *folder = opened->file.node;
    opened->records.count = 0;
    add_record(opened, ".", folder->inode, S_IFDIR);
    add_record(opened, "..", folder->parent ? folder->parent->inode : folder->inode, S_IFDIR);
    HS_AUTO_ARRAY hs_listed *list = hs_folder_list(folder);
    HS_FOREACH(listed, list)
        add_record(opened, listed->name, listed->inode, listed->mode);
}

/* False at the end, and at a position that the guest made up. */
static bool record_at(const listing *opened, uint64_t position, struct dirent64 *ret) {
    if (position >= opened->records.count)
        return false;
    size_t left = opened->records.count - position;
    *ret = (struct dirent64){0};
    memcpy(ret, opened->records.items + position, HS_MIN(sizeof *ret, left));
    return ret->d_reclen > HEADER_BYTES && ret->d_reclen <= HS_MIN(sizeof *ret, left) &&
           (uint64_t)ret->d_off == position + ret->d_reclen;
}

/* The older record has its name where the type is now, and the type in its last byte. */
static void convert_to_old(struct dirent64 *record) {
    uint8_t *bytes = (uint8_t *)record;
    uint8_t type = record->d_type;
    memmove(bytes + HEADER_BYTES - 1, bytes + HEADER_BYTES, record->d_reclen - HEADER_BYTES);
    bytes[record->d_reclen - 1] = type;
}

static long list(hs_call *call, bool old_form) {
    hs_file *file = hs_fd_get(call->thread->process, (int)call->args[0]);
    if (!file)
        return -EBADF;
    if (file->ops != &listing_ops)
        return -ENOTDIR;
    if (file->node->links == 0)
        return -ENOENT;
    listing *opened = (listing *)file;
    if (file->position == 0 || opened->records.count == 0)
        take_listing(opened);

    long done = 0;
    for (struct dirent64 record; record_at(opened, file->position, &record); done += record.d_reclen) {
        if (old_form)
            convert_to_old(&record);
        int r = done + record.d_reclen > (unsigned)call->args[2]
                    ? -EINVAL
                    : hs_guest_write(call->args[1] + (uint64_t)done, &record, record.d_reclen);
        if (r < 0)
            return done > 0 ? done : r;
        file->position += record.d_reclen;
    }
    return done;
}

long hs_sys_getdents(hs_call *call) {
    return list(call, true);
}

long hs_sys_getdents64(hs_call *call) {
    return list(call, false);
}
