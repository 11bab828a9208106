/* SPDX-License-Identifier: Apache-2.0 */
/* Hot pages are kept by chunk, with a bitmap, so that a vast range with few of them is quick to walk. */
#include "backends/process/native/memory/hot.h"

#include <sys/mman.h>

#include "backends/process/native/memory/layout.h"
#include "protocol/base/containers.h"

enum {
    CHUNK_PAGES = HS_HOT_CHUNK_BYTES / HS_PAGE_BYTES,
    WORD_BITS = 64
};

typedef struct chunk {
    uint64_t start;
    uint64_t is_hot[CHUNK_PAGES / WORD_BITS];
    hs_hot_page pages[CHUNK_PAGES];
} chunk;

static chunk **chunks; /* sorted */

static size_t chunk_from(uint64_t address) {
    static size_t last; /* walks ask for the same one again and again */
    if (last < arrlenu(chunks) && address - chunks[last]->start < HS_HOT_CHUNK_BYTES)
        return last;
    return last = HS_FIRST_INDEX(i, arrlenu(chunks), chunks[i]->start + HS_HOT_CHUNK_BYTES > address);
}

static hs_hot_page *next_in_chunk(chunk *within, size_t page) {
    for (; page < CHUNK_PAGES; page += WORD_BITS - page % WORD_BITS) {
        uint64_t bits = within->is_hot[page / WORD_BITS] >> page % WORD_BITS;
        if (bits)
            return &within->pages[page + (size_t)__builtin_ctzll(bits)];
    }
    return NULL;
}

hs_hot_page *hs_hot_next(uint64_t start, uint64_t end) {
    start = HS_PAGE_UP(start);
    for (size_t i = chunk_from(start); i < arrlenu(chunks) && chunks[i]->start < end; i++) {
        size_t first = start > chunks[i]->start ? (start - chunks[i]->start) / HS_PAGE_BYTES : 0;
        hs_hot_page *page = next_in_chunk(chunks[i], first);
        if (page)
            return page->address < end ? page : NULL;
    }
    return NULL;
}

static void flip(chunk *within, uint64_t address) {
    size_t page = (address - within->start) / HS_PAGE_BYTES;
    within->is_hot[page / WORD_BITS] ^= UINT64_C(1) << page % WORD_BITS;
}

hs_hot_page *hs_hot_add(uint64_t address) {
    size_t index = chunk_from(address);
    if (index == arrlenu(chunks) || chunks[index]->start > address) {
        chunk *added = HS_NEW(chunk);
        added->start = address - address % HS_HOT_CHUNK_BYTES;
        arrins(chunks, index, added);
    }
    flip(chunks[index], address);
    hs_hot_page *page = &chunks[index]->pages[address % HS_HOT_CHUNK_BYTES / HS_PAGE_BYTES];
    *page = (hs_hot_page){.address = address};
    return page;
}

void hs_hot_forget(uint64_t start, uint64_t end) {
    HS_HOT_FOREACH(page, start, end) {
        free(page->saved);
        flip(chunks[chunk_from(page->address)], page->address);
    }
}

void hs_host_protect(uint64_t start, uint64_t end, int prot) {
    int r = start < end ? mprotect((void *)start, end - start, prot) : 0;
    HS_ASSERT(r == 0);
}

void hs_hot_protect(uint64_t start, uint64_t end, int (*wanted)(const hs_hot_page *page)) {
    uint64_t run_start = 0, run_end = 0;
    int run_prot = PROT_NONE;
    HS_HOT_FOREACH(page, start, end) {
        int prot = wanted(page);
        page->was_writable |= (prot & PROT_WRITE) != 0;
        if (prot == page->host_prot)
            continue;
        if (page->address != run_end || prot != run_prot) {
            hs_host_protect(run_start, run_end, run_prot);
            run_start = page->address;
            run_prot = prot;
        }
        run_end = page->address + HS_PAGE_BYTES;
        page->host_prot = (uint8_t)prot;
    }
    hs_host_protect(run_start, run_end, run_prot);
}
