/* SPDX-License-Identifier: Apache-2.0 */
/* A quick hash for tables. Whoever uses it compares the bytes too, so a collision costs only time. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t hs_hash_word(uint64_t hash, uint64_t word) {
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint32_t hs_hash_bytes(uint64_t seed, const void *bytes, size_t size) {
    const unsigned char *at = bytes;
    uint64_t hash = hs_hash_word(seed << 56, size + 1), word;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hs_hash_word(hash, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *at++;
    return (uint32_t)hs_hash_word(hash, word);
}
