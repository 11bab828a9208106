/* SPDX-License-Identifier: Apache-2.0 */
/* The defaults for an item type's callbacks. */
#include "backends/sim/scenario/items.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdio.h>

#include "protocol/base/containers.h"

enum {
    LABEL_BYTES = 128,
    LABEL_ITEM_BYTES = 24,
    ELLIPSIS_BYTES = 32,
};

uint32_t hs_item_keep(hs_stage *stage, const hs_item_type *type, const void *item) {
    size_t at = arrlenu(stage->bytes), room = (type->size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    if (at + room > HS_STAGE_ITEM_BYTES_MAX)
        hs_stage_cut_short(stage, HS_STAGE_ITEM_BYTES_MAX, "item byte");
    hs_stage_beat(stage);
    uint8_t *copy = arraddnptr(stage->bytes, room);
    if (item)
        memcpy(copy, item, type->size);
    else
        memset(copy, 0, type->size);
    return (uint32_t)at;
}

void hs_item_check_size(hs_stage *stage, hs_site site, const char *name, const hs_item_type *type,
                        size_t size) {
    if (size != type->size)
        hs_stage_refuse(stage, site, "an item of %s has %zu bytes, but this points to one of %zu", name,
                        type->size, size);
}

void hs_items_check(hs_stage *stage, hs_site site, const char *name, const void *items, size_t count) {
    if (count > PTRDIFF_MAX)
        hs_stage_refuse(stage, site, "the count of items of %s is %td", name, (ptrdiff_t)count);
    if (count > 0 && !items)
        hs_stage_refuse(stage, site, "the pointer to items of %s is NULL", name);
}

static bool read_integer(const void *item, size_t size, int64_t *ret) {
    union {
        int8_t of_1;
        int16_t of_2;
        int32_t of_4;
        int64_t of_8;
    } number;
    if (size != 1 && size != 2 && size != 4 && size != 8)
        return false;
    memcpy(&number, item, size);
    *ret = size == 1 ? number.of_1 : size == 2 ? number.of_2 : size == 4 ? number.of_4 : number.of_8;
    return true;
}

int hs_item_compare(hs_stage *stage, const hs_item_type *type, const void *a, const void *b) {
    if (type->compare) {
        int order;
        HS_STAGE_CALL(stage, ITEM_TYPE, order = type->compare(a, b));
        return order;
    }
    int64_t x, y;
    if (read_integer(a, type->size, &x) && read_integer(b, type->size, &y))
        return (x > y) - (x < y);
    return memcmp(a, b, type->size);
}

typedef struct sorting {
    hs_stage *stage;
    const hs_item_type *type;
} sorting;

static int compare_for_sorting(const void *a, const void *b, void *context) {
    const sorting *self = context;
    return hs_item_compare(self->stage, self->type, a, b);
}

void hs_items_sort(hs_stage *stage, const hs_item_type *type, void *items, size_t count) {
    if (count > 1)
        qsort_r(items, count, type->size, compare_for_sorting, &(sorting){stage, type});
}

static void label(hs_stage *stage, const hs_item_type *type, const uint8_t *item, char text[LABEL_BYTES]) {
    int64_t number;
    text[0] = '\0';
    if (type->label) {
        HS_STAGE_CALL(stage, ITEM_TYPE, type->label(item, text, LABEL_BYTES));
        text[LABEL_BYTES - 1] = '\0';
    } else if (read_integer(item, type->size, &number)) {
        snprintf(text, LABEL_BYTES, "%" PRId64, number);
    } else {
        for (size_t i = 0; i < HS_MIN(type->size, LABEL_ITEM_BYTES); i++)
            text += sprintf(text, "%s%02x", i > 0 && i % 4 == 0 ? " " : "", item[i]);
        if (type->size > LABEL_ITEM_BYTES)
            sprintf(text, " ...");
    }
}

hs_wording hs_items_word(hs_stage *stage, const hs_item_type *type, const void *items, size_t count) {
    hs_wording wording = {"no items"};
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        char text[LABEL_BYTES];
        label(stage, type, (const uint8_t *)items + i * type->size, text);
        if (used + strlen(text) + ELLIPSIS_BYTES > sizeof wording.text / 2) {
            snprintf(wording.text + used, sizeof wording.text - used, " and %zu more", count - i);
            break;
        }
        used +=
            (size_t)snprintf(wording.text + used, sizeof wording.text - used, "%s%s", i ? ", " : "", text);
    }
    return wording;
}
