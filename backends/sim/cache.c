/* SPDX-License-Identifier: Apache-2.0 */
/* An entry is a file named for its key, holding the object and then the object's digest. One that is half
 * written, by another job now or before a power cut, fails that check. So there is no lock. */
#include "backends/sim/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/base/containers.h"
#include "protocol/base/fd.h"

typedef struct entry {
    hs_digest key;
    time_t used_at;
    off_t size;
} entry;

bool hs_cache_get(int folder, const hs_digest *key, char **ret, size_t *ret_size) {
    HS_AUTO_CLOSE int fd = openat(folder, key->hex, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    HS_AUTO_FREE char *bytes = NULL;
    size_t size;
    hs_error ignored;
    if (fd < 0 || hs_read_all(fd, key->hex, HS_CACHE_BYTES_MAX, &bytes, &size, &ignored) < 0 ||
        size < sizeof(hs_digest))
        return false;
    size -= sizeof(hs_digest);
    hs_digest digest = hs_digest_bytes(bytes, size);
    if (memcmp(bytes + size, &digest, sizeof digest) != 0)
        return false;
    (void)futimens(fd, NULL);
    *ret = HS_TAKE(bytes);
    *ret_size = size;
    return true;
}

static int newest_first(const void *a, const void *b) {
    time_t first = ((const entry *)a)->used_at, second = ((const entry *)b)->used_at;
    return (first < second) - (first > second);
}

/* Returns an array. */
static entry *list_entries(int folder) {
    struct dirent **names = NULL;
    int count = scandirat(folder, ".", &names, NULL, NULL);
    entry *entries = NULL;
    for (int i = 0; i < count; i++) {
        const char *name = names[i]->d_name;
        struct stat status;
        if (strlen(name) == sizeof(hs_digest) - 1 &&
            fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            entry found = {.used_at = status.st_mtime, .size = status.st_size};
            memcpy(found.key.hex, name, sizeof found.key.hex);
            arrput(entries, found);
        }
        free(names[i]);
    }
    free(names);
    return entries;
}

static void make_room(int folder, size_t size) {
    HS_AUTO_ARRAY entry *entries = list_entries(folder);
    if (entries)
        qsort(entries, arrlenu(entries), sizeof *entries, newest_first);
    for (size_t i = 0; i < arrlenu(entries); i++) {
        size += (size_t)entries[i].size;
        if (i + 1 >= HS_CACHE_ENTRIES_MAX || size > HS_CACHE_BYTES_MAX)
            (void)unlinkat(folder, entries[i].key.hex, 0);
    }
}

void hs_cache_put(int folder, const hs_digest *key, const char *bytes, size_t size) {
    (void)unlinkat(folder, key->hex, 0);
    make_room(folder, size);
    HS_AUTO_CLOSE int fd = openat(folder, key->hex, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    hs_digest digest = hs_digest_bytes(bytes, size);
    if (fd >= 0 && hs_write_full(fd, bytes, size) == 0)
        (void)hs_write_full(fd, &digest, sizeof digest);
}
