/* SPDX-License-Identifier: Apache-2.0 */
/* SHA-256 as text. */
#include "protocol/base/hash.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>

#include "protocol/base/fd.h"

static hs_digest to_text(const unsigned char raw[crypto_hash_sha256_BYTES]) {
    hs_digest digest;
    sodium_bin2hex(digest.hex, sizeof digest.hex, raw, crypto_hash_sha256_BYTES);
    return digest;
}

hs_digest hs_digest_bytes(const void *bytes, size_t size) {
    unsigned char raw[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(raw, bytes, size);
    return to_text(raw);
}

int hs_digest_file(const char *path, hs_digest *ret, hs_error *err) {
    HS_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return hs_error_set(err, -errno, "open %s", path);
    if (!S_ISREG(status.st_mode))
        return hs_error_say(err, -EINVAL, "%s is not a regular file", path);

    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    unsigned char chunk[64 * HS_KIB];
    for (ssize_t got; (got = hs_read_full(fd, chunk, sizeof chunk)) != 0;) {
        if (got < 0)
            return hs_error_set(err, (int)got, "read %s", path);
        crypto_hash_sha256_update(&state, chunk, (size_t)got);
    }
    unsigned char raw[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_final(&state, raw);
    *ret = to_text(raw);
    return 0;
}
