/* SPDX-License-Identifier: Apache-2.0 */
/* Choices other than which thread runs. Each is recorded, shrunk and replayed like a preemption. */
#pragma once

#include "backends/process/native/schedule/runner.h"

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

/* Whether a fault is injected here: by the script, which then sets *amount, or else if it is drawn. */
bool hs_choose_fault(const hs_position *at, bool is_drawn, uint64_t *amount);
