/* SPDX-License-Identifier: Apache-2.0 */
/* Copies guest code into the cache, a block at a time. */
#pragma once

#include "backends/process/native/cpu/cache.h"

/* In any trial or process, so far. */
extern bool *hs_translator_met_avx512;

/* Translates the block that starts with first, at the end of the hot code. */
hs_block *hs_translate(const hs_instruction *first);

/* Writes a landing for indirect branches to pc. Whatever is written next is where they go on to. */
void hs_translate_landing(hs_code at, uint64_t pc);

/* Whether a block's source is still what it was. */
bool hs_block_is_current(const hs_block *block);

/* For an instruction that pauses (pauses.h). The block is not in the cache, and lasts until the next. */
hs_block *hs_translate_alone(const hs_instruction *instruction);
