/* SPDX-License-Identifier: Apache-2.0 */
/* Growing and emptying a table. */
#include "backends/search/table.h"

#include <string.h>

#include "protocol/base/alloc.h"

enum {
    FIRST_SIZE = 64,
    GROWTH = 4,
    SPARSE = 16, /* clearing a table that is emptier than one in this many would cost more than its use */
};

void hs_table_done(hs_table *table) {
    free(table->entries);
    *table = (hs_table){0};
}

void hs_table_clear(hs_table *table) {
    if (table->size > FIRST_SIZE && table->count * SPARSE < table->size)
        hs_table_done(table);
    if (table->count > 0)
        memset(table->entries, 0, table->size * sizeof *table->entries);
    table->count = 0;
}

void hs_table_grow(hs_table *table) {
    hs_table larger = {.size = HS_MAX(table->size * GROWTH, FIRST_SIZE), .count = table->count};
    larger.entries = hs_alloc(larger.size, sizeof *larger.entries);
    for (size_t i = 0; i < table->size; i++)
        if (table->entries[i].key)
            *hs_table_find(&larger, table->entries[i].key) = table->entries[i];
    free(table->entries);
    *table = larger;
}
