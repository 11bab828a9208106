/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps a run's reply for a moment, so that many readers cost the store no more than a few. */
#include "daemon/gateway/http/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/json_text.h"

static const ev_tstamp CACHE_SECS = 0.02;
enum {
    CACHE_ENTRIES_MAX = 64
};

typedef struct hs_cached {
    char *key; /* the path */
    char *text;
    ev_tstamp made_at;
} hs_cached;

void hs_cache_forget(hs_http *http) {
    for (size_t i = 0; i < shlenu(http->cache); i++)
        free(http->cache[i].text);
    shfree(http->cache);
}

void hs_cache_keep(hs_http *http, const char *path, json_object *reply) {
    if (shlenu(http->cache) >= CACHE_ENTRIES_MAX)
        hs_cache_forget(http);
    if (!http->cache)
        sh_new_strdup(http->cache);
    if (shgeti(http->cache, path) < 0)
        shputs(http->cache, ((hs_cached){.key = (char *)path}));
    hs_cached *cached = shgetp(http->cache, path);
    free(cached->text);
    cached->text = hs_json_text(reply, false);
    cached->made_at = ev_now(http->loop);
}

const char *hs_cache_find(hs_http *http, const char *path) {
    const hs_cached *cached = http->cache ? shgetp_null(http->cache, path) : NULL;
    if (!cached)
        return NULL;
    ev_tstamp age = ev_now(http->loop) - cached->made_at;
    return age < 0 || age > CACHE_SECS ? NULL : cached->text;
}
