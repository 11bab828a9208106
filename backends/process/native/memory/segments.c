/* SPDX-License-Identifier: Apache-2.0 */
/* System V shared memory, which PostgreSQL needs. A segment is a slot of the store, and its attachments are
 * counted from the mappings of that slot, so fork, exec, exit and munmap need know nothing of it. */
#include <sys/shm.h>

#include "backends/process/native/files/store.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/kernel/world.h"
#include "backends/process/native/memory/guest.h"
#include "backends/process/native/memory/regions.h"
#include "backends/process/native/memory/space.h"

enum {
    SEGMENTS_MAX = 4096, /* as in Linux */
    PERMISSION_BITS = 0777,
};

typedef struct segment {
    int id;
    hs_slot *slot;
    hs_backing backing;
    struct shmid_ds status;
} segment;

typedef struct hs_segments {
    int next_id;
    HS_VECTOR(segment) all;
} hs_segments;

static bool maps(const hs_region *region, const segment *shared) {
    return region->has_backing && region->backing.fd == shared->backing.fd &&
           region->backing.offset == shared->backing.offset;
}

static size_t count_attachments(const segment *shared) {
    size_t count = 0;
    const hs_process *process;
    TAILQ_FOREACH(process, &hs_the_world->processes, link)
        if (!process->exited && !process->holds_parent)
            HS_VECTOR_FOREACH(region, &process->space->regions)
                count += maps(region, shared);
    return count;
}

/* Without those that were removed and have since lost their last attachment. */
static hs_segments *live_segments(void) {
    hs_segments *segments = hs_here()->segments = hs_here()->segments ?: HS_WORLD_NEW(hs_segments);
    for (size_t i = segments->all.count; i-- > 0;) {
        const segment *each = &segments->all.items[i];
        if ((each->status.shm_perm.mode & SHM_DEST) && count_attachments(each) == 0) {
            hs_slot_free(each->slot);
            HS_VECTOR_REMOVE(&segments->all, i, 1);
        }
    }
    return segments;
}

static segment *find(uint64_t id) {
    hs_segments *segments = live_segments();
    HS_VECTOR_FOREACH(each, &segments->all)
        if (each->id == (int)id)
            return each;
    return NULL;
}

static time_t now(void) {
    return (time_t)(hs_realtime_ns() / HS_NS_PER_SECOND);
}

static long create(hs_segments *segments, const hs_call *call) {
    uint64_t size = call->args[1];
    if (size == 0)
        return -EINVAL;
    if (size > HS_SLOT_BYTES || (call->args[2] & SHM_HUGETLB))
        return -ENOMEM;
    if (segments->all.count == SEGMENTS_MAX)
        return -ENOSPC;
    segment *made = HS_VECTOR_PUSH(HS_WORLD, &segments->all);
    memset(made, 0, sizeof *made); /* the guest sees the padding */
    made->id = segments->next_id++;
    made->slot = hs_slot_new();
    made->backing = hs_slot_backing(made->slot, HS_PAGE_UP(size), NULL, true);
    struct ipc_perm *rights = &made->status.shm_perm;
    rights->__key = (key_t)call->args[0];
    rights->uid = rights->cuid = HS_GUEST_UID;
    rights->gid = rights->cgid = HS_GUEST_GID;
    rights->mode = call->args[2] & PERMISSION_BITS;
    made->status.shm_segsz = size;
    made->status.shm_ctime = now();
    made->status.shm_cpid = call->thread->process->pid;
    return made->id;
}

long hs_sys_shmget(hs_call *call) {
    key_t key = (key_t)call->args[0];
    int flags = (int)call->args[2];
    hs_segments *segments = live_segments();
    HS_VECTOR_FOREACH(each, &segments->all) {
        if (key == IPC_PRIVATE || each->status.shm_perm.__key != key)
            continue;
        if ((flags & IPC_CREAT) && (flags & IPC_EXCL))
            return -EEXIST;
        return call->args[1] > each->status.shm_segsz ? -EINVAL : each->id;
    }
    return key == IPC_PRIVATE || (flags & IPC_CREAT) ? create(segments, call) : -ENOENT;
}

long hs_sys_shmat(hs_call *call) {
    segment *shared = find(call->args[0]);
    int flags = (int)call->args[2];
    uint64_t start = flags & SHM_RND ? HS_PAGE_DOWN(call->args[1]) : call->args[1];
    if (!shared || start % HS_PAGE_BYTES != 0)
        return -EINVAL;
    mode_t needed = flags & SHM_RDONLY ? SHM_R : SHM_R | SHM_W;
    if ((shared->status.shm_perm.mode & needed) != needed)
        return -EACCES;

    uint64_t size = shared->backing.size;
    if (start && (!hs_space_allows(start, size) || !((flags & SHM_REMAP) || hs_space_is_free(start, size))))
        return -EINVAL;
    start = start ?: hs_space_find_room(size, HS_ANONYMOUS_END);
    hs_region region = {
        .start = start,
        .end = start + size,
        .prot = PROT_READ | (flags & SHM_RDONLY ? 0 : PROT_WRITE) | (flags & SHM_EXEC ? PROT_EXEC : 0),
        .shared = true,
        .has_backing = true,
        .backing = hs_slot_backing(shared->slot, size, NULL, true),
    };
    region.backing.is_read_only = flags & SHM_RDONLY;
    if (!start || hs_space_map(&region) < 0)
        return -ENOMEM;
    shared->status.shm_atime = now();
    shared->status.shm_lpid = call->thread->process->pid;
    return (long)start;
}

/* mprotect may have divided the attachment. */
static void detach(const segment *shared, uint64_t start) {
    for (size_t i = hs_own_space->regions.count; i-- > 0;) {
        const hs_region *region = &hs_own_space->regions.items[i];
        if (maps(region, shared) && region->start - region->file_offset == start)
            hs_space_unmap(region->start, region->end);
    }
}

long hs_sys_shmdt(hs_call *call) {
    const hs_region *first = hs_space_find(hs_own_space, call->args[0]);
    if (!first || first->start != call->args[0] || first->file_offset != 0)
        return -EINVAL;
    hs_segments *segments = live_segments();
    HS_VECTOR_FOREACH(each, &segments->all) {
        if (!maps(first, each))
            continue;
        detach(each, call->args[0]);
        each->status.shm_dtime = now();
        each->status.shm_lpid = call->thread->process->pid;
        return 0;
    }
    return -EINVAL;
}

long hs_sys_shmctl(hs_call *call) {
    int command = (int)call->args[1];
    if (command != IPC_STAT && command != IPC_SET && command != IPC_RMID)
        return hs_unsupported("shmctl command %d", command);
    segment *shared = find(call->args[0]);
    if (!shared)
        return -EINVAL;
    struct ipc_perm *rights = &shared->status.shm_perm;
    if (command == IPC_STAT) {
        shared->status.shm_nattch = count_attachments(shared);
        return rights->mode & SHM_R ? HS_GUEST_PUT(call->args[2], shared->status) : -EACCES;
    }
    if (command == IPC_RMID) {
        rights->mode |= SHM_DEST;
        rights->__key = IPC_PRIVATE;
        return 0;
    }
    struct shmid_ds wanted;
    if (HS_GUEST_GET(call->args[2], wanted) < 0)
        return -EFAULT;
    rights->mode = (rights->mode & ~PERMISSION_BITS) | (wanted.shm_perm.mode & PERMISSION_BITS);
    shared->status.shm_ctime = now();
    return 0;
}
