/* SPDX-License-Identifier: Apache-2.0 */
/* Two locks taken in opposite orders. */
#include "race.h"

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER, cache_lock = PTHREAD_MUTEX_INITIALIZER;

static void *insert(void *unused) {
    pthread_mutex_lock(&index_lock);
    pthread_mutex_lock(&cache_lock); /* BUG */
    pthread_mutex_unlock(&cache_lock);
    pthread_mutex_unlock(&index_lock);
    return unused;
}

static void *evict(void *unused) {
    pthread_mutex_lock(fixed ? &index_lock : &cache_lock);
    pthread_mutex_lock(fixed ? &cache_lock : &index_lock); /* BUG */
    pthread_mutex_unlock(&index_lock);
    pthread_mutex_unlock(&cache_lock);
    return unused;
}

int main(int argc, char **argv) {
    read_variant(argc, argv);
    run_both(insert, evict);
    return 0;
}
