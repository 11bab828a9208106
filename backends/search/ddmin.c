/* SPDX-License-Identifier: Apache-2.0 */
/* Removes blocks of choices, one class at a time, halving the block down to a single choice. */
#include "backends/search/ddmin.h"

#include "protocol/base/containers.h"

typedef struct reducer {
    hs_choice *path;
    hs_choice *candidate;
    hs_attempt_fn attempt;
    void *context;
    bool gave_up;
} reducer;

static size_t count_class(const hs_choice *path, hs_choice_class class) {
    size_t count = 0;
    HS_FOREACH(choice, path)
        count += choice->class == class;
    return count;
}

/* first and count are among the choices of that class. */
static bool try_without(reducer *self, hs_choice_class class, size_t first, size_t count) {
    HS_CLEAR(self->candidate);
    size_t rank = 0;
    HS_FOREACH(choice, self->path) {
        if (choice->class != class || rank < first || rank >= first + count)
            arrput(self->candidate, *choice);
        rank += choice->class == class;
    }

    const hs_choice *taken = NULL;
    hs_attempt result = self->attempt(self->context, self->candidate, &taken);
    self->gave_up = result == HS_ATTEMPT_GIVE_UP;
    /* Insisting on fewer choices is what makes this end, whatever an executor claims to have taken. */
    if (result != HS_ATTEMPT_FAILS || arrlenu(taken) >= arrlenu(self->path))
        return false;
    HS_CLEAR(self->path);
    HS_APPEND(self->path, taken, arrlenu(taken));
    return true;
}

static void reduce_class(reducer *self, hs_choice_class class) {
    for (size_t block = count_class(self->path, class); block > 0; block /= 2)
        for (size_t first = 0; first < count_class(self->path, class) && !self->gave_up;)
            if (!try_without(self, class, first, block))
                first += block;
}

bool hs_ddmin(hs_choice **path, hs_attempt_fn attempt, void *context) {
    reducer self = {.path = *path, .attempt = attempt, .context = context};
    for (size_t before = SIZE_MAX; arrlenu(self.path) < before && !self.gave_up;) {
        before = arrlenu(self.path);
        for (hs_choice_class class = HS_CHOICE_FAULT; class <= HS_CHOICE_SCHEDULE; class ++)
            reduce_class(&self, class);
    }
    arrfree(self.candidate);
    *path = self.path;
    return !self.gave_up;
}
