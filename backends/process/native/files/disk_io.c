/* SPDX-License-Identifier: Apache-2.0 */
/* Offers disk faults at the calls where they matter, and carries them out. */
#include "backends/process/native/files/disk_io.h"

#include "backends/process/native/cluster/fault.h"
#include "backends/process/native/cluster/power.h"
#include "backends/process/native/memory/layout.h"
#include "protocol/base/alloc.h"

/* A full disk refuses from one call to 2 to this power. */
enum {
    REFUSALS_LOG_MAX = 6
};

/* A call, for the words of a fault: "a write to" some name in a folder, or with no folder, those words alone.
 */
typedef struct deed {
    const char *words;
    const hs_node *folder;
    const char *name;
} deed;

static deed deed_on(const char *words, const hs_node *node) {
    return node->parent ? (deed){words, node->parent, node->name} : (deed){words, node, ""};
}

static bool is_open(const hs_disk *disk, hs_fault_kind kind) {
    return disk->machine->open_faults & HS_FAULT_BIT(kind);
}

static bool strikes(hs_disk *disk, hs_fault_kind kind, const char *start, deed call, uint64_t *ret_amount) {
    if (!hs_fault_offer(disk->machine, kind, ret_amount))
        return false;
    HS_AUTO_FREE char *path = call.folder ? hs_name_in_words(call.folder, call.name) : NULL;
    HS_AUTO_FREE char *words = hs_format("%s %s%s%s", start, call.words, path ? " " : "", path ?: "");
    hs_fault_fired_at_call(kind, words);
    return true;
}

static int offer_power_loss(hs_disk *disk, deed call) {
    if (!disk || !strikes(disk, HS_FAULT_POWER_LOSS, "the power fails before", call, &(uint64_t){0}))
        return 0;
    hs_machine_lose_power(disk->machine);
    return HS_AGAIN;
}

static int offer_io_error(hs_disk *disk, deed call) {
    if (!strikes(disk, HS_FAULT_IO_ERROR, "the disk gives EIO to", call, &(uint64_t){0}))
        return 0;
    disk->failed_in_boot = disk->machine->boots;
    return -EIO;
}

static bool is_full(hs_disk *disk, deed call) {
    uint64_t amount;
    if (disk->refusals_left == 0 && strikes(disk, HS_FAULT_DISK_FULL, "the disk fills up at", call, &amount))
        disk->refusals_left = UINT64_C(1) << amount % (REFUSALS_LOG_MAX + 1);
    if (disk->refusals_left > 0)
        disk->failed_in_boot = disk->machine->boots;
    return disk->refusals_left > 0;
}

/* How far it can grow on a full disk. */
static uint64_t room_of(const hs_node *file) {
    return HS_PAGE_UP(HS_MAX(file->size, file->allocated_bytes));
}

static int refuse_room(hs_disk *disk) {
    if (--disk->refusals_left == 0)
        hs_disk_make_room(disk->machine);
    return -ENOSPC;
}

/* Linux never drops a dirty page, so only a clean one has to be read from the disk. */
int hs_disk_read(hs_node *file) {
    if (!file->slot || !is_open(file->disk, HS_FAULT_IO_ERROR) || hs_unsynced_is_dirty(file, 0, UINT64_MAX))
        return 0;
    return offer_io_error(file->disk, deed_on("a read of", file));
}

int hs_disk_write(const hs_node *file, uint64_t start, uint64_t *end) {
    deed call = deed_on("a write to", file);
    uint64_t room = room_of(file);
    int r = offer_power_loss(file->disk, call) ?: offer_io_error(file->disk, call);
    if (r < 0 || *end <= room || !is_full(file->disk, call))
        return r;
    *end = room;
    return start < room ? 0 : refuse_room(file->disk);
}

int hs_disk_resize(const hs_node *file, uint64_t size) {
    return offer_power_loss(
        file->disk, deed_on(size == file->size ? "the clearing of part of" : "the resizing of", file));
}

int hs_disk_allocate(hs_node *file, uint64_t end) {
    if (file->disk && end > room_of(file) && is_full(file->disk, deed_on("an allocation for", file)))
        return refuse_room(file->disk);
    file->allocated_bytes = HS_MAX(file->allocated_bytes, end);
    return 0;
}

void hs_disk_before(hs_node *file, hs_change change) {
    if (file->disk)
        hs_unsynced_before(&file->disk->cache, file, change);
}

void hs_disk_after(hs_node *file, hs_change change) {
    if (file->disk)
        hs_unsynced_after(file, change);
}

void hs_disk_watch(hs_node *file) {
    if (file->disk)
        hs_unsynced_watch(&file->disk->cache, file);
}

int hs_disk_name(hs_node *folder, const char *name, hs_node *new_folder, const char *new_name) {
    hs_disk *disk = folder->disk;
    if (!disk)
        return 0;
    bool adds = new_folder ? !hs_folder_find(new_folder, new_name) : !hs_folder_find(folder, name);
    deed call = {new_folder ? "the rename of" : adds ? "the creation of" : "the removal of", folder, name};
    int r = offer_power_loss(disk, call);
    if (r < 0)
        return r;
    if (adds && is_full(disk, call))
        return refuse_room(disk);
    hs_journal_add(&disk->journal, folder, name, new_folder, new_name);
    return 0;
}

/* Each open file hears once of the errors since it was opened, whoever met them. */
static int sync_file(hs_node *file, hs_file *opened, uint64_t start, uint64_t end, deed call) {
    bool may_fail = is_open(file->disk, HS_FAULT_IO_ERROR) && hs_unsynced_is_dirty(file, start, end);
    int r = may_fail ? offer_io_error(file->disk, call) : 0;
    if (r < 0) {
        hs_unsynced_strand(file, start, end);
        file->sync_errors++;
    } else {
        hs_unsynced_write_back(file, start, end);
    }
    if (!opened || opened->sync_errors == file->sync_errors)
        return r;
    opened->sync_errors = file->sync_errors;
    return -EIO;
}

int hs_disk_sync(hs_node *node, hs_file *opened, uint64_t start, uint64_t end) {
    deed call = deed_on(S_ISDIR(node->mode) ? "a sync of the folder" : "a sync of", node);
    int r = offer_power_loss(node->disk, call);
    if (r < 0 || !node->disk)
        return r;
    if (S_ISDIR(node->mode))
        hs_journal_sync(&node->disk->journal, node);
    return S_ISREG(node->mode) ? sync_file(node, opened, start, end, call) : 0;
}

int hs_disk_sync_all(hs_disk *disk) {
    int r = offer_power_loss(disk, (deed){"a sync of all files"});
    if (r == 0 && disk)
        hs_disk_settle(disk->machine);
    return r;
}
