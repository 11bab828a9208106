/* SPDX-License-Identifier: Apache-2.0 */
/* A disk's state, and what a power loss takes from it. */
#include "backends/process/native/files/disk.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "backends/process/native/cluster/fault.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

void hs_disk_attach(hs_machine *machine) {
    if (machine->role != HS_MACHINE_NODE || hs_the_options.faults.kinds < HS_FAULT_BIT(HS_FAULT_POWER_LOSS))
        return;
    machine->disk = machine->root->disk = HS_WORLD_NEW(hs_disk);
    machine->disk->machine = machine;
}

void hs_disk_settle(hs_machine *machine) {
    if (!machine->disk)
        return;
    hs_journal_sync_all(&machine->disk->journal);
    hs_unsynced_write_all(&machine->disk->cache);
}

void hs_disk_make_room(hs_machine *machine) {
    machine->disk->refusals_left = 0;
    hs_fault_over(machine, HS_FAULT_DISK_FULL);
}

bool hs_disk_has_failed(const hs_machine *machine) {
    return machine->disk && machine->disk->failed_in_boot == machine->boots;
}

bool hs_disk_excuses(const hs_machine *machine, int wait_status) {
    return hs_disk_has_failed(machine) && (WIFEXITED(wait_status) || WTERMSIG(wait_status) == SIGABRT);
}

static char *describe_loss(const hs_node *file, const hs_loss *loss) {
    HS_AUTO_FREE char *path = hs_name_in_words(file->parent, file->name);
    HS_AUTO_FREE char *bytes =
        hs_format(", between bytes %" PRIu64 " and %" PRIu64, loss->first_lost, loss->end_lost);
    HS_AUTO_FREE char *size = hs_format("; it is left with %" PRIu64 " byte%s instead of %" PRIu64,
                                        file->size, hs_plural(file->size), loss->size_before);
    return hs_format("%s loses %s of its unsynced changes%s%s", path, loss->is_partial ? "some" : "all",
                     loss->end_lost > 0 ? bytes : "", file->size != loss->size_before ? size : "");
}

static void lose_writes(hs_disk *disk, hs_node *file) {
    uint64_t seed;
    if (!hs_unsynced_is_at_risk(file) || !hs_fault_offer(disk->machine, HS_FAULT_LOST_WRITE, &seed))
        return;
    hs_loss loss = hs_unsynced_lose(file, seed);
    if (loss.end_lost == 0 && file->size == loss.size_before)
        return;
    HS_AUTO_FREE char *words = describe_loss(file, &loss);
    hs_fault_fired(disk->machine, loss.is_partial ? HS_FAULT_TORN_WRITE : HS_FAULT_LOST_WRITE, words);
}

static void lose_names(hs_disk *disk) {
    uint64_t amount, unsynced = disk->journal.namings.count;
    if (unsynced == 0 || !hs_fault_offer(disk->machine, HS_FAULT_LOST_NAME, &amount))
        return;
    uint64_t later = amount % unsynced;
    for (uint64_t i = 0; i < later; i++)
        free(hs_journal_undo(&disk->journal));
    HS_AUTO_FREE char *first = hs_journal_undo(&disk->journal);
    HS_AUTO_FREE char *words = later == 0 ? hs_format("%s is lost", first)
                                          : hs_format("%s is lost, with %" PRIu64 " later change%s of name",
                                                      first, later, hs_plural(later));
    hs_fault_fired(disk->machine, HS_FAULT_LOST_NAME, words);
}

/* Files come before names, so that shrinking a lost name away leaves each file's offer where it was. */
void hs_disk_lose_power(hs_machine *machine) {
    hs_disk *disk = machine->disk;
    hs_machine *caller = hs_here();
    hs_the_world->machine = machine;
    for (hs_node *file; (file = hs_unsynced_first(&disk->cache)); hs_unsynced_forget(file))
        lose_writes(disk, file);
    lose_names(disk);
    hs_journal_sync_all(&disk->journal);
    hs_folder_empty(hs_folder_find(hs_folder_find(hs_root(), "dev"), "shm"));
    hs_the_world->machine = caller;
}
