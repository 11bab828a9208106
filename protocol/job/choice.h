/* SPDX-License-Identifier: Apache-2.0 */
/* An execution is a sequence of choices. This is one of them, as searches and bundles hold it. */
#pragma once

#include <stdint.h>

/* In the order that shrinking tries to remove them. */
typedef enum hs_choice_class {
    HS_CHOICE_FAULT,
    HS_CHOICE_OPERATION,
    HS_CHOICE_SCHEDULE,
} hs_choice_class;

enum {
    HS_CHOICE_ARGS = 3,
    HS_CHOICE_AMOUNT = 2, /* the arg of an operation that shrinking lowers towards 1; 0 if it has none */
};

/* id and args mean something only to the backend, and keep their meaning when other choices are
 * removed. A sim action is an operation with no args. There is no padding, so memcmp compares. */
typedef struct hs_choice {
    uint64_t id;
    uint64_t args[HS_CHOICE_ARGS];
    uint64_t class; /* an hs_choice_class */
} hs_choice;
