/* SPDX-License-Identifier: Apache-2.0 */
/* Sorted arrays of names and values. */
#include "protocol/job/pairs.h"

#include "protocol/base/containers.h"
#include "protocol/base/text.h"

/* The index that name has, or would have. */
static size_t place_of(const hs_pair *pairs, const char *name) {
    return HS_FIRST_INDEX(index, arrlenu(pairs), strcmp(pairs[index].name, name) >= 0);
}

const char *hs_pairs_get(const hs_pair *pairs, const char *name) {
    size_t at = place_of(pairs, name);
    return pairs && at < arrlenu(pairs) && hs_text_is(pairs[at].name, name) ? pairs[at].value : NULL;
}

void hs_pairs_set(hs_pair **pairs, const char *name, const char *value) {
    hs_pair pair = {hs_strdup(name), hs_strdup(value)};
    size_t at = place_of(*pairs, name);
    if (hs_pairs_get(*pairs, name)) {
        free((*pairs)[at].name);
        free((*pairs)[at].value);
    } else {
        arrput(*pairs, pair);
        memmove(*pairs + at + 1, *pairs + at, (arrlenu(*pairs) - 1 - at) * sizeof pair);
    }
    (*pairs)[at] = pair;
}

char **hs_pairs_to_environment(const hs_pair *pairs) {
    char **environment = NULL;
    HS_FOREACH(pair, pairs)
        arrput(environment, hs_format("%s=%s", pair->name, pair->value));
    return environment;
}

void hs_pairs_free(hs_pair *pairs) {
    HS_FOREACH(pair, pairs) {
        free(pair->name);
        free(pair->value);
    }
    arrfree(pairs);
}
