/* SPDX-License-Identifier: Apache-2.0 */
/* The system calls that change a guest's mappings. */
#include "backends/process/native/files/open.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/memory/guest.h"
#include "backends/process/native/memory/regions.h"
#include "backends/process/native/memory/space.h"

#define LOW_END (2 * HS_GIB - HS_MIB)

/* Linux refuses to promise more than the machine has in one piece. */
#define COMMIT_BYTES_MAX (8 * HS_GUEST_MEMORY_BYTES)
/* Moving a private mapping means reading all of it, even if it has never been touched. */
#define MOVED_GIB_MAX 4

enum {
    ACCESS_BITS = PROT_READ | PROT_WRITE | PROT_EXEC
};

static bool is_aligned(uint64_t address) {
    return address % HS_PAGE_BYTES == 0;
}

static long place(uint64_t hint, uint64_t size, int flags) {
    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
        if (!is_aligned(hint))
            return -EINVAL;
        if (hint < HS_GUEST_START)
            return -EPERM;
        if (!hs_space_allows(hint, size))
            return hs_unsupported("a mapping at the fixed address %#llx", (unsigned long long)hint);
        return (flags & MAP_FIXED_NOREPLACE) && !hs_space_is_free(hint, size) ? -EEXIST : (long)hint;
    }
    hint = HS_PAGE_DOWN(hint);
    if (hs_space_allows(hint, size) && hs_space_is_free(hint, size))
        return (long)hint;
    uint64_t limit = flags & MAP_32BIT ? LOW_END : flags & MAP_ANONYMOUS ? HS_ANONYMOUS_END : HS_GUEST_END;
    uint64_t room = hs_space_find_room(size, limit);
    return room ? (long)room : -ENOMEM;
}

static int find_backing(hs_call *call, uint64_t size, hs_region *region) {
    int flags = (int)call->args[3], fd = (int)call->args[4];
    int r = 1;
    if (!(flags & MAP_ANONYMOUS))
        r = hs_files_backing(call->thread->process, fd, region->prot, region->shared, &region->backing);
    if (r == 0)
        region->file_offset = call->args[5];
    else if (r > 0 && region->shared)
        r = hs_files_shared_memory(size, &region->backing);
    else if (r > 0 && (region->prot & PROT_WRITE) && !(flags & MAP_NORESERVE) && size > COMMIT_BYTES_MAX)
        r = -ENOMEM;
    region->has_backing = r == 0;
    return r;
}

long hs_sys_mmap(hs_call *call) {
    uint64_t length = call->args[1], size = HS_PAGE_UP(length);
    int flags = (int)call->args[3], type = flags & MAP_TYPE;
    if (length == 0 || !is_aligned(call->args[5]) || type < MAP_SHARED || type > MAP_SHARED_VALIDATE)
        return -EINVAL;
    if (length > HS_GUEST_END || (flags & MAP_HUGETLB))
        return -ENOMEM;

    if (!(flags & MAP_ANONYMOUS) && call->args[5] > INT64_MAX - size)
        return -EOVERFLOW;
    if (type == MAP_SHARED_VALIDATE && (flags & MAP_SYNC)) /* no file is on persistent memory */
        return -EOPNOTSUPP;
    if (flags & MAP_GROWSDOWN)
        return hs_unsupported("a mapping that grows down (MAP_GROWSDOWN)");
    hs_region region = {.prot = (int)call->args[2] & ACCESS_BITS, .shared = type != MAP_PRIVATE};
    long r = find_backing(call, size, &region);
    if (r >= 0)
        r = place(call->args[0], size, flags);
    if (r < 0)
        return r;
    region.start = (uint64_t)r;
    region.end = region.start + size;
    r = hs_space_map(&region);
    return r < 0 ? r : (long)region.start;
}

/* The range in a call's first two arguments. */
static int range_of(const hs_call *call, uint64_t *ret_start, uint64_t *ret_end) {
    uint64_t start = call->args[0], length = call->args[1];
    if (!is_aligned(start) || length > UINT64_MAX - HS_PAGE_BYTES - start)
        return -EINVAL;
    *ret_start = start;
    *ret_end = start + HS_PAGE_UP(length);
    return 0;
}

long hs_sys_munmap(hs_call *call) {
    uint64_t start, end;
    if (call->args[1] == 0 || range_of(call, &start, &end) < 0 || end > HS_ADDRESS_END)
        return -EINVAL;
    hs_space_unmap(start, end);
    return 0;
}

long hs_sys_mprotect(hs_call *call) {
    uint64_t start, end;
    int prot = (int)call->args[2];
    if (range_of(call, &start, &end) < 0 || (prot & ~(ACCESS_BITS | PROT_GROWSDOWN)))
        return -EINVAL;
    const hs_region *first = hs_space_find(hs_own_space, start);
    if (first && (prot & PROT_GROWSDOWN))
        start = first->start;
    for (const hs_region *region = first; prot & PROT_WRITE && region && region->start < end;
         region = hs_space_find(hs_own_space, region->end))
        if (region->shared)
            hs_files_allow_stores(&region->backing);
    return hs_space_protect(start, end, prot & ACCESS_BITS);
}

static int check_mapped(const hs_call *call) {
    uint64_t start, end;
    int r = range_of(call, &start, &end);
    while (r == 0 && start < end) {
        const hs_region *region = hs_space_find(hs_own_space, start);
        if (!region)
            return -ENOMEM;
        start = region->end;
    }
    return r;
}

long hs_sys_madvise(hs_call *call) {
    uint64_t start, end;
    if (range_of(call, &start, &end) < 0)
        return -EINVAL;
    int advice = (int)call->args[2];
    switch (advice) {
    case MADV_DONTNEED:
        return hs_space_discard(start, end);
    case MADV_DONTFORK:
    case MADV_DOFORK:
        return hs_space_mark_unforked(start, end, advice == MADV_DONTFORK);
    case MADV_NORMAL:
    case MADV_RANDOM:
    case MADV_SEQUENTIAL:
    case MADV_WILLNEED:
    case MADV_FREE: /* keeping the contents is one of the things that it may do */

    case MADV_HUGEPAGE:
    case MADV_NOHUGEPAGE:
    case MADV_DONTDUMP:
    case MADV_DODUMP:
    case MADV_MERGEABLE:
    case MADV_UNMERGEABLE:
    case MADV_COLD:
    case MADV_PAGEOUT:
    case MADV_POPULATE_READ:
    case MADV_POPULATE_WRITE:
        return check_mapped(call);
    case MADV_REMOVE:
        return hs_unsupported("madvise with MADV_REMOVE");
    default:
        return -EINVAL;
    }
}

/* Linux syncs what is mapped, even if there are holes in the range. */
long hs_sys_msync(hs_call *call) {
    int flags = (int)call->args[2];
    uint64_t start, end;
    if (flags & ~(MS_ASYNC | MS_INVALIDATE | MS_SYNC) || (flags & MS_ASYNC && flags & MS_SYNC) ||
        range_of(call, &start, &end) < 0)
        return -EINVAL;
    HS_VECTOR_FOREACH(region, &hs_own_space->regions) {
        uint64_t from = HS_MAX(start, region->start), to = HS_MIN(end, region->end);
        if (!(flags & MS_SYNC) || !region->shared || from >= to)
            continue;
        uint64_t offset = region->file_offset + (from - region->start);
        int r = hs_files_sync_mapped(&region->backing, offset, offset + (to - from));
        if (r < 0)
            return r;
    }
    return check_mapped(call);
}

long hs_sys_mincore(hs_call *call) {
    int r = check_mapped(call);
    size_t pages = HS_PAGE_UP(call->args[1]) / HS_PAGE_BYTES;
    if (r < 0 || pages == 0)
        return r;
    if (hs_guest_reach(call->args[2], pages, PROT_WRITE) < pages)
        return -EFAULT;
    memset((void *)call->args[2], 1, pages);
    return 0;
}

long hs_sys_brk(hs_call *call) {
    hs_space *space = hs_own_space;
    uint64_t wanted = call->args[0];
    if (wanted < space->break_start || wanted - space->break_start > COMMIT_BYTES_MAX)
        return (long)space->break_end;

    hs_region grown = {
        .start = HS_PAGE_UP(space->break_end), .end = HS_PAGE_UP(wanted), .prot = PROT_READ | PROT_WRITE};
    uint64_t size = grown.end - grown.start;
    if (grown.end < grown.start)
        hs_space_unmap(grown.end, grown.start);
    else if (size > 0 && (!hs_space_allows(grown.start, size) || !hs_space_is_free(grown.start, size) ||
                          hs_space_map(&grown) < 0))
        return (long)space->break_end;
    space->break_end = wanted;
    return (long)wanted;
}

/* Pages of zeroes are passed over, so that moving a sparse mapping leaves it sparse. */
static void copy_pages(uint64_t to, uint64_t from, uint64_t size, bool over_zeroes) {
    static const uint8_t zeroes[HS_PAGE_BYTES];
    for (uint64_t offset = 0; offset < size; offset += HS_PAGE_BYTES) {
        const void *page = (const void *)(from + offset);
        if (hs_guest_reach(from + offset, HS_PAGE_BYTES, PROT_READ) > 0 &&
            (!over_zeroes || memcmp(page, zeroes, HS_PAGE_BYTES) != 0))
            (void)hs_guest_write(to + offset, page, HS_PAGE_BYTES);
    }
}

static long move(hs_region moved, uint64_t old_size, uint64_t to, uint64_t new_size) {
    uint64_t from = moved.start;
    int prot = moved.prot;
    bool copies = !moved.shared && (!moved.has_backing || moved.modified);
    if (copies && HS_MIN(old_size, new_size) > MOVED_GIB_MAX * HS_GIB)
        return hs_unsupported("moving a mapping of more than %d GiB", MOVED_GIB_MAX);
    moved.start = to;
    moved.end = to + new_size;
    moved.prot = copies ? PROT_READ | PROT_WRITE : prot;
    int r = hs_space_map(&moved);
    if (r < 0)
        return r;
    if (copies) {
        (void)hs_space_protect(from, from + old_size, prot | PROT_READ);
        copy_pages(to, from, HS_MIN(old_size, new_size), !moved.has_backing);
        (void)hs_space_protect(moved.start, moved.end, prot);
    }
    hs_space_unmap(from, from + old_size);
    return (long)to;
}

static long resize_or_move(hs_region region, uint64_t old_size, uint64_t new_size, bool may_move) {
    uint64_t start = region.start, old_end = start + old_size;
    if (new_size <= old_size) {
        hs_space_unmap(start + new_size, old_end);
        return (long)start;
    }
    if (hs_space_allows(start, new_size) && hs_space_is_free(old_end, new_size - old_size)) {
        region.file_offset += old_size;
        region.start = old_end;
        region.end = start + new_size;
        int r = hs_space_map(&region);
        return r < 0 ? r : (long)start;
    }
    /* Moving means copying, so it leaves room to double: a growing buffer then costs linear time. */
    uint64_t room = may_move ? hs_space_find_room(2 * new_size, HS_ANONYMOUS_END) : 0;
    return room ? move(region, old_size, room, new_size) : -ENOMEM;
}

/* The record may be divided where Linux's is not. */
static bool is_one_mapping(const hs_region *first, uint64_t end) {
    for (const hs_region *last = first; last->end < end; last++)
        if (last[1].prot != first->prot || last[1].shared != first->shared ||
            last[1].is_unforked != first->is_unforked || last[1].has_backing != first->has_backing ||
            (first->has_backing &&
             (last[1].backing.fd != first->backing.fd || last[1].backing.offset != first->backing.offset ||
              last[1].start - last[1].file_offset != first->start - first->file_offset)))
            return false;
    return true;
}

long hs_sys_mremap(hs_call *call) {
    uint64_t start, end, new_size = HS_PAGE_UP(call->args[2]), to = call->args[4];
    int flags = (int)call->args[3];
    if (range_of(call, &start, &end) < 0 || new_size == 0 || new_size > HS_GUEST_END ||
        (flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED)) || flags == MREMAP_FIXED)
        return -EINVAL;
    const hs_region *found = hs_space_find(hs_own_space, start);
    if (!found || check_mapped(call) < 0)
        return -EFAULT;
    if (start == end)
        return found->shared ? hs_unsupported("mremap to make a second view of a mapping") : -EINVAL;

    bool only_shrinks = new_size <= end - start && !(flags & MREMAP_FIXED);
    if (!only_shrinks && !is_one_mapping(found, HS_MIN(end, start + new_size)))
        return -EFAULT;
    hs_region region = *found;
    region.file_offset += start - region.start;
    region.start = start;
    if (!(flags & MREMAP_FIXED))
        return resize_or_move(region, end - start, new_size, flags & MREMAP_MAYMOVE);
    if (!is_aligned(to) || !hs_space_allows(to, new_size) || (to < end && to + new_size > start))
        return -EINVAL;
    return move(region, end - start, to, new_size);
}
