/* SPDX-License-Identifier: Apache-2.0 */
/* Choices other than which thread runs. Each is recorded, shrunk and replayed like a preemption. */
#pragma once

#include "backends/process/native/kernel/wait.h"

/* A read from a TCP stream could return available bytes, more than one. Gives how many it does return:
 * all of them, unless this trial chooses a short read here. */
size_t hs_choose_read_size(hs_call *call, size_t available);

/* A guest's choose or buggify. */
typedef struct hs_guest_choice {
    bool is_fault;
    uint64_t id;
    uint64_t key;
    uint64_t visit; /* counts the requests with that id and key */
    uint64_t count; /* of possible answers */
} hs_guest_choice;

/* Gives the script's answer, or else the drawn one. */
uint64_t hs_choose_for_guest(const hs_guest_choice *choice, uint64_t drawn);
