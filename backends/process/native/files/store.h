/* SPDX-License-Identifier: Apache-2.0 */
/* The bytes of written files and of shared memory. Each has a slot in one sparse memory file, which a
 * guest can map directly. A slot reads as zeroes until it is written. */
#pragma once

#include "backends/process/native/memory/backing.h"
#include "protocol/base/error.h"

#define HS_SLOT_BYTES (64 * HS_GIB)

/* What one trial may write. The host may have no cgroup to stop it. */
#define HS_STORE_BYTES_MAX HS_GIB

typedef struct hs_slot hs_slot;

int hs_store_init(hs_error *err);
void hs_store_boot(void);
void hs_store_save(void);
void hs_store_restore(void);

uint64_t hs_store_used_bytes(void);

hs_slot *hs_slot_new(void);

/* The bytes stay for as long as they are mapped. Accepts NULL. */
void hs_slot_free(hs_slot *slot);

/* These return 0 or a negative errno. All but a bad buffer also end the trial. */
int hs_slot_read(const hs_slot *slot, uint64_t offset, void *bytes, size_t size);
int hs_slot_write(hs_slot *slot, uint64_t offset, const void *bytes, size_t size);

/* Zeroes a range, and gives its memory back. */
void hs_slot_clear(hs_slot *slot, uint64_t start, uint64_t end);

/* path may be NULL. */
hs_backing hs_slot_backing(hs_slot *slot, uint64_t size, const char *path, bool shared);
