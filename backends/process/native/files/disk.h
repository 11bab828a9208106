/* SPDX-License-Identifier: Apache-2.0 */
/* A machine's disk, which it has only if the target lists a disk fault. */
#pragma once

#include "backends/process/native/files/journal.h"
#include "backends/process/native/files/unsynced.h"

typedef struct hs_disk {
    hs_machine *machine;
    hs_page_cache cache;
    hs_journal journal;
    uint64_t refusals_left;
    uint64_t failed_in_boot;
} hs_disk;

/* Its root has just been made. All that will be in it is on the disk, but for /dev, /proc and /sys. */
void hs_disk_attach(hs_machine *machine);

/* Everything written so far reaches the disk, if it has one. */
void hs_disk_settle(hs_machine *machine);

/* The machine's processes are gone. */
void hs_disk_lose_power(hs_machine *machine);

/* If it is full, that is over. */
void hs_disk_make_room(hs_machine *machine);

/* Whether it has given an error since the machine started. */
bool hs_disk_has_failed(const hs_machine *machine);

/* Whether a program that ends so has given up after such an error. A crash is never the way to meet one. */
bool hs_disk_excuses(const hs_machine *machine, int wait_status);
