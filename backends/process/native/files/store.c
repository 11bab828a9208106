/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps the slots, and brings them back to the snapshot.
 *
 * 1. The lower half of the memory file holds the slots, and the upper half their copies at the snapshot.
 * 2. A slot from before the snapshot differs from its copy only within its range in the journal, unless
 *    it is mapped shared, when the engine does not see the stores.
 * 3. Slots from journal->slots_touched up are all zeroes. */
#include "backends/process/native/files/store.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backends/process/native/files/node.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/memory/layout.h"
#include "backends/process/native/memory/space.h"

#define COPIES_OFFSET (UINT64_C(1) << 60)

enum {
    ORPHANS_BETWEEN_SWEEPS = 16
};

typedef enum slot_state {
    SLOT_FREE,
    SLOT_OWNED,
    SLOT_ORPHAN, /* only mappings can still need it */
} slot_state;

struct hs_slot {
    size_t index;
    slot_state state;
    bool mapped;
    bool mapped_shared;
    uint64_t written_end;
    uint64_t charged_bytes; /* no less than the memory that writes have filled */
    char *path;
    hs_node *file;
    hs_slot *next_free;
};

struct hs_store {
    HS_VECTOR(hs_slot *) slots;
    hs_slot *free_slots;
    size_t new_orphans;
    uint64_t charged_bytes;
};

typedef struct range {
    uint64_t start;
    uint64_t end;
} range;

static int store_fd = -1;

static struct {
    HS_VECTOR(range) changes; /* one for each slot at the snapshot */
    size_t slots_touched;
    bool has_copies;
} * journal;

static struct hs_store *store(void) {
    return hs_tree()->store;
}

static uint64_t offset_of(size_t index) {
    return index * HS_SLOT_BYTES;
}

static int fail(const char *action) {
    int error = errno;
    if (error != EFAULT)
        hs_end_unrated(error == ENOMEM || error == ENOSPC ? HS_UNRATED_MEMORY_LIMIT : HS_UNRATED_HOST_FAILURE,
                       "%s the program's files: %s", action, strerror(error));
    return -error;
}

static void punch(uint64_t start, uint64_t end) {
    if (start < end)
        HS_ASSERT(TEMP_FAILURE_RETRY(fallocate(store_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                               (off_t)start, (off_t)(end - start))) == 0);
}

/* Copies what is not a hole in a range to the same place in the other half. */
static void copy_across(uint64_t start, uint64_t end) {
    off_t from = (off_t)start;
    while ((from = lseek(store_fd, from, SEEK_DATA)) >= 0 && from < (off_t)end) {
        off_t hole = lseek(store_fd, from, SEEK_HOLE);
        off_t to = from ^ (off_t)COPIES_OFFSET;
        size_t size = (size_t)(HS_MIN(hole, (off_t)end) - from);
        if (TEMP_FAILURE_RETRY(copy_file_range(store_fd, &from, store_fd, &to, size, 0)) <= 0) {
            (void)fail("copy");
            return;
        }
    }
}

static void note_change(const hs_slot *slot, uint64_t start, uint64_t end) {
    journal->slots_touched = HS_MAX(journal->slots_touched, slot->index + 1);
    if (slot->index >= journal->changes.count)
        return;
    range *change = &journal->changes.items[slot->index];
    change->start = change->end > 0 ? HS_MIN(change->start, start) : start;
    change->end = HS_MAX(change->end, end);
}

static void drop_copies(void) {
    if (journal->has_copies)
        punch(COPIES_OFFSET, 2 * COPIES_OFFSET);
    journal->has_copies = false;
    journal->changes.count = 0;
}

static void drop_slots_from(size_t index) {
    punch(offset_of(index), offset_of(journal->slots_touched));
    journal->slots_touched = index;
}

int hs_store_init(hs_error *err) {
    journal = hs_arena_alloc(HS_LASTING, sizeof *journal);
    store_fd = memfd_create("written files", MFD_CLOEXEC);
    if (store_fd < 0 || ftruncate(store_fd, 2 * COPIES_OFFSET) < 0)
        return hs_error_set(err, -errno, "make room for the files that the program writes");
    return 0;
}

void hs_store_boot(void) {
    drop_copies();
    drop_slots_from(0);
    hs_tree()->store = HS_WORLD_NEW(struct hs_store);
}

void hs_store_save(void) {
    drop_copies();
    for (size_t i = 0; i < store()->slots.count; i++)
        *HS_VECTOR_PUSH(HS_LASTING, &journal->changes) = (range){0};
    journal->has_copies = store()->slots.count > 0;
    if (journal->has_copies)
        copy_across(0, offset_of(store()->slots.count));
}

void hs_store_restore(void) {
    drop_slots_from(journal->changes.count);
    for (size_t i = 0; i < journal->changes.count; i++) {
        range change =
            store()->slots.items[i]->mapped_shared ? (range){0, HS_SLOT_BYTES} : journal->changes.items[i];
        if (change.end == 0)
            continue;
        punch(offset_of(i) + change.start, offset_of(i) + change.end);
        copy_across(COPIES_OFFSET + offset_of(i) + change.start, COPIES_OFFSET + offset_of(i) + change.end);
        journal->changes.items[i] = (range){0};
    }
}

uint64_t hs_store_used_bytes(void) {
    return store()->charged_bytes;
}

static void charge(hs_slot *slot, uint64_t bytes) {
    bytes = HS_MIN(bytes, HS_PAGE_UP(slot->written_end));
    store()->charged_bytes += bytes - slot->charged_bytes;
    slot->charged_bytes = bytes;
}

static void recycle(hs_slot *slot) {
    hs_slot_clear(slot, 0, HS_SLOT_BYTES);
    hs_arena_free(slot->path);
    *slot = (hs_slot){.index = slot->index, .next_free = store()->free_slots};
    store()->free_slots = slot;
}

/* Nothing tells the store of munmap, so now and then it looks which orphans are still mapped. */
static void sweep(void) {
    store()->new_orphans = 0;
    HS_VECTOR_FOREACH(slot, &store()->slots)
        if ((*slot)->state == SLOT_ORPHAN)
            (*slot)->mapped = false;

    const hs_process *process;
    TAILQ_FOREACH(process, &hs_the_world->processes, link) {
        if (process->exited || !process->space)
            continue;
        HS_VECTOR_FOREACH(region, &process->space->regions)
            if (region->has_backing && region->backing.fd == store_fd)
                store()->slots.items[region->backing.offset / HS_SLOT_BYTES]->mapped = true;
    }

    HS_VECTOR_FOREACH(slot, &store()->slots)
        if ((*slot)->state == SLOT_ORPHAN && !(*slot)->mapped)
            recycle(*slot);
}

hs_slot *hs_slot_new(void) {
    if (store()->new_orphans >= ORPHANS_BETWEEN_SWEEPS)
        sweep();
    hs_slot *slot = store()->free_slots;
    if (slot) {
        store()->free_slots = slot->next_free;
    } else {
        slot = HS_WORLD_NEW(hs_slot);
        slot->index = store()->slots.count;
        *HS_VECTOR_PUSH(HS_WORLD, &store()->slots) = slot;
    }
    slot->state = SLOT_OWNED;
    return slot;
}

void hs_slot_free(hs_slot *slot) {
    if (slot && slot->mapped) {
        slot->state = SLOT_ORPHAN;
        slot->file = NULL;
        store()->new_orphans++;
    } else if (slot) {
        recycle(slot);
    }
}

int hs_slot_read(const hs_slot *slot, uint64_t offset, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t step = pread(store_fd, (uint8_t *)bytes + done, size - done,
                             (off_t)(offset_of(slot->index) + offset + done));
        if (step <= 0)
            return fail("read");
        done += (size_t)step;
    }
    return 0;
}

int hs_slot_write(hs_slot *slot, uint64_t offset, const void *bytes, size_t size) {
    uint64_t end = offset + size;
    slot->written_end = HS_MAX(slot->written_end, end);
    charge(slot, slot->charged_bytes + HS_PAGE_UP(end) - HS_PAGE_DOWN(offset));
    if (store()->charged_bytes > HS_STORE_BYTES_MAX)
        sweep();
    if (store()->charged_bytes > HS_STORE_BYTES_MAX) {
        hs_end_unrated(HS_UNRATED_MEMORY_LIMIT, "the program's files, which stay in memory, grew past %d MiB",
                       (int)(HS_STORE_BYTES_MAX / HS_MIB));
        return -ENOSPC;
    }

    note_change(slot, offset, end);
    for (size_t done = 0; done < size;) {
        ssize_t step = pwrite(store_fd, (const uint8_t *)bytes + done, size - done,
                              (off_t)(offset_of(slot->index) + offset + done));
        if (step <= 0)
            return fail("write");
        done += (size_t)step;
    }
    return 0;
}

void hs_slot_clear(hs_slot *slot, uint64_t start, uint64_t end) {
    end = HS_MIN(end, slot->mapped_shared ? HS_SLOT_BYTES : HS_PAGE_UP(slot->written_end));
    if (start >= end)
        return;
    note_change(slot, start, end);
    punch(offset_of(slot->index) + start, offset_of(slot->index) + end);
    if (end >= slot->written_end)
        slot->written_end = HS_MIN(slot->written_end, start);
    charge(slot, slot->charged_bytes);
}

uint64_t hs_slot_next_data(const hs_slot *slot, uint64_t offset) {
    off_t data = lseek(store_fd, (off_t)(offset_of(slot->index) + HS_PAGE_DOWN(offset)), SEEK_DATA);
    return data < 0 ? HS_SLOT_BYTES : HS_MIN((uint64_t)data - offset_of(slot->index), HS_SLOT_BYTES);
}

void hs_slot_set_file(hs_slot *slot, hs_node *file) {
    slot->file = file;
}

hs_node *hs_backing_file(const hs_backing *backing) {
    return backing->fd == store_fd ? store()->slots.items[backing->offset / HS_SLOT_BYTES]->file : NULL;
}

hs_backing hs_slot_backing(hs_slot *slot, uint64_t size, const char *path, bool shared) {
    slot->mapped = true;
    slot->mapped_shared |= shared;
    if (shared)
        note_change(slot, 0, HS_SLOT_BYTES);
    /* After a rename the old path is left in the arena, since earlier mappings point to it. */
    if (path && (!slot->path || strcmp(path, slot->path) != 0))
        slot->path = hs_arena_strdup(HS_WORLD, path);
    return (hs_backing){.fd = store_fd, .offset = offset_of(slot->index), .size = size, .path = slot->path};
}
