/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps, compares and words the items of an execution. */
#pragma once

#include "backends/sim/scenario/stage.h"

typedef struct hs_wording {
    char text[HS_STAGE_TEXT_BYTES];
} hs_wording;

/* Returns the copy's place in the stage's bytes. NULL stands for zeroes. */
uint32_t hs_item_keep(hs_stage *stage, const hs_item_type *type, const void *item);

/* Refuses a pointer to something of another size than what name carries. */
void hs_item_check_size(hs_stage *stage, hs_site site, const char *name, const hs_item_type *type,
                        size_t size);

/* Refuses a count that was negative, and a pointer that is NULL unless the count is 0. */
void hs_items_check(hs_stage *stage, hs_site site, const char *name, const void *items, size_t count);

int hs_item_compare(hs_stage *stage, const hs_item_type *type, const void *a, const void *b);
void hs_items_sort(hs_stage *stage, const hs_item_type *type, void *items, size_t count);

/* "1, 2, 3", cut if it is long, or "no items". */
hs_wording hs_items_word(hs_stage *stage, const hs_item_type *type, const void *items, size_t count);
