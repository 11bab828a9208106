/* SPDX-License-Identifier: Apache-2.0 */
/* Logs the old bytes and sizes of files. docs/disk-faults.md says which states a power loss may leave.
 *
 * The changes to a file are numbered. Undoing a sector's from some number on gives what the sector held at
 * that moment, when the kernel could have written it. The engine does not see stores through a mapping, so
 * a mapped file has a copy, and whatever differs from that is logged before the log is next used. */
#include "backends/process/native/files/unsynced.h"

#include "backends/process/native/files/store.h"
#include "backends/process/native/memory/layout.h"

/* Past this much, the kernel has written everything of its own accord. */
#define CACHE_BYTES_MAX (64 * HS_MIB)

enum {
    SECTOR_BYTES = 512,
    BATCH_BYTES = 16 * HS_PAGE_BYTES,
};

/* Lies within one page. */
typedef struct old_bytes {
    uint64_t change;
    uint64_t offset;
    uint8_t *bytes; /* NULL for zeroes */
    uint32_t size;
    bool is_stranded;
} old_bytes;

typedef struct old_size {
    uint64_t change;
    uint64_t from;
    uint64_t to;
} old_size;

struct hs_unsynced {
    LIST_ENTRY(hs_unsynced) link;
    hs_page_cache *cache;
    hs_node *file;
    hs_slot *copy;
    uint64_t next_change;
    HS_VECTOR(old_bytes) pieces;
    HS_VECTOR(old_size) sizes;
    bool has_stranded;
};

static const uint8_t zeroes[HS_PAGE_BYTES];

static hs_unsynced *log_of(hs_page_cache *cache, hs_node *file) {
    if (!file->unsynced) {
        file->unsynced = HS_WORLD_NEW(hs_unsynced);
        *file->unsynced = (hs_unsynced){.cache = cache, .file = file};
        LIST_INSERT_HEAD(&cache->files, file->unsynced, link);
    }
    return file->unsynced;
}

static uint64_t cost_of(const old_bytes *piece) {
    return sizeof *piece + piece->size;
}

static bool is_among_pages(const old_bytes *piece, uint64_t start, uint64_t end) {
    return piece->offset >= HS_PAGE_DOWN(start) && HS_PAGE_DOWN(piece->offset) < end;
}

static void mark_stranded(hs_unsynced *log, uint64_t start, uint64_t end, bool is_stranded) {
    HS_VECTOR_FOREACH(piece, &log->pieces)
        if (is_among_pages(piece, start, end))
            piece->is_stranded = is_stranded;
}

static void add_piece(hs_unsynced *log, uint64_t offset, const uint8_t *bytes, size_t size) {
    if (log->has_stranded)
        mark_stranded(log, offset, offset + size, false);
    old_bytes *piece = HS_VECTOR_PUSH(HS_WORLD, &log->pieces);
    *piece = (old_bytes){.change = log->next_change, .offset = offset, .size = (uint32_t)size};
    if (memcmp(bytes, zeroes, size) != 0)
        piece->bytes = memcpy(hs_arena_alloc(HS_WORLD, size), bytes, size);
    log->cache->bytes += cost_of(piece);
}

static void free_piece(hs_unsynced *log, const old_bytes *piece) {
    log->cache->bytes -= cost_of(piece);
    hs_arena_free(piece->bytes);
}

static size_t rest_of_page(uint64_t offset, uint64_t end) {
    return HS_MIN(HS_PAGE_DOWN(offset) + HS_PAGE_BYTES, end) - offset;
}

/* Brings the copy up to date in a range, and if logs, logs what it held. */
static void follow(hs_unsynced *log, uint64_t start, uint64_t end, bool logs) {
    static uint8_t now[BATCH_BYTES], before[BATCH_BYTES];
    end = HS_MIN(HS_PAGE_UP(HS_MIN(end, HS_SLOT_BYTES)), log->file->size);
    for (uint64_t at = HS_PAGE_DOWN(start); log->copy && at < end; at += BATCH_BYTES) {
        at = hs_slot_next_data(log->file->slot, at);
        size_t batch = at < end ? HS_MIN(end - at, (uint64_t)BATCH_BYTES) : 0;
        if (hs_slot_read(log->file->slot, at, now, batch) < 0 ||
            hs_slot_read(log->copy, at, before, batch) < 0)
            return;
        for (size_t i = 0; i < batch; i += HS_PAGE_BYTES) {
            size_t size = rest_of_page(i, batch);
            if (memcmp(now + i, before + i, size) == 0)
                continue;
            if (logs) {
                add_piece(log, at + i, before + i, size);
                log->next_change++;
            }
            (void)hs_slot_write(log->copy, at + i, now + i, size);
        }
    }
}

static bool is_full(const hs_page_cache *cache) {
    return cache->bytes > CACHE_BYTES_MAX;
}

/* Where nothing is to be written, only what is not zero can change. */
static void save_range(hs_unsynced *log, uint64_t start, uint64_t end, bool only_clears) {
    const hs_node *file = log->file;
    for (uint64_t at = start; at < end && !is_full(log->cache); at = HS_PAGE_DOWN(at) + HS_PAGE_BYTES) {
        if (only_clears && (at = HS_MAX(at, hs_slot_next_data(file->slot, at))) >= HS_MIN(end, file->size))
            return;
        uint8_t bytes[HS_PAGE_BYTES] = {0};
        size_t size = rest_of_page(at, end);
        if (at < file->size && hs_slot_read(file->slot, at, bytes, HS_MIN(size, file->size - at)) < 0)
            return;
        if (!only_clears || memcmp(bytes, zeroes, size) != 0)
            add_piece(log, at, bytes, size);
    }
}

void hs_unsynced_before(hs_page_cache *cache, hs_node *file, hs_change change) {
    hs_unsynced *log = log_of(cache, file);
    follow(log, change.start, change.end, true);
    /* Its pages are dirty again, even those that save_range has no need or no room to log. */
    if (log->has_stranded)
        mark_stranded(log, change.start, change.end, false);
    save_range(log, change.start, change.end, change.only_clears);
    if (change.size != file->size) {
        *HS_VECTOR_PUSH(HS_WORLD, &log->sizes) = (old_size){log->next_change, file->size, change.size};
        cache->bytes += sizeof(old_size);
    }
    log->next_change++;
}

void hs_unsynced_after(hs_node *file, hs_change change) {
    hs_unsynced *log = file->unsynced;
    if (log->copy && change.only_clears)
        hs_slot_clear(log->copy, change.start, change.end);
    else
        follow(log, change.start, change.end, false);
    /* A write stops short at a bad buffer. */
    if (log->sizes.count > 0)
        log->sizes.items[log->sizes.count - 1].to = file->size;
    if (is_full(log->cache))
        hs_unsynced_write_all(log->cache);
}

void hs_unsynced_watch(hs_page_cache *cache, hs_node *file) {
    hs_unsynced *log = log_of(cache, file);
    if (!log->copy) {
        log->copy = hs_slot_new();
        follow(log, 0, file->size, false);
    }
}

bool hs_unsynced_is_dirty(hs_node *file, uint64_t start, uint64_t end) {
    if (!file->unsynced)
        return false;
    follow(file->unsynced, start, end, true);
    HS_VECTOR_FOREACH(piece, &file->unsynced->pieces)
        if (!piece->is_stranded && is_among_pages(piece, start, end))
            return true;
    return false;
}

/* The sizes that changes before this one set are on the disk, so what they cut off cannot come back. */
static void keep_sizes(hs_unsynced *log, uint64_t first_lost) {
    uint64_t limit = UINT64_MAX;
    size_t sizes_left = log->sizes.count;
    for (size_t i = log->pieces.count; i-- > 0;) {
        old_bytes *piece = &log->pieces.items[i];
        for (; sizes_left > 0 && log->sizes.items[sizes_left - 1].change >= piece->change; sizes_left--) {
            const old_size *size = &log->sizes.items[sizes_left - 1];
            if (size->change < first_lost && size->to < size->from)
                limit = HS_MIN(limit, size->to);
        }
        log->cache->bytes -= cost_of(piece);
        piece->size = limit > piece->offset ? (uint32_t)HS_MIN(limit - piece->offset, piece->size) : 0;
        log->cache->bytes += cost_of(piece);
    }
}

static void drop_sizes(hs_unsynced *log) {
    log->cache->bytes -= log->sizes.count * sizeof(old_size);
    log->sizes.count = 0;
}

void hs_unsynced_write_back(hs_node *file, uint64_t start, uint64_t end) {
    hs_unsynced *log = file->unsynced;
    if (!log)
        return;
    follow(log, start, end, true);
    keep_sizes(log, UINT64_MAX);
    drop_sizes(log);
    size_t kept = 0;
    HS_VECTOR_FOREACH(piece, &log->pieces) {
        if (piece->size > 0 && (piece->is_stranded || !is_among_pages(piece, start, end)))
            log->pieces.items[kept++] = *piece;
        else
            free_piece(log, piece);
    }
    log->pieces.count = kept;
    if (kept == 0 && !log->copy)
        hs_unsynced_forget(file);
}

void hs_unsynced_write_all(hs_page_cache *cache) {
    for (hs_unsynced *log = LIST_FIRST(&cache->files), *next; log; log = next) {
        next = LIST_NEXT(log, link);
        hs_unsynced_write_back(log->file, 0, UINT64_MAX);
    }
}

void hs_unsynced_strand(hs_node *file, uint64_t start, uint64_t end) {
    mark_stranded(file->unsynced, start, end, true);
    file->unsynced->has_stranded = true;
}

void hs_unsynced_forget(hs_node *file) {
    hs_unsynced *log = HS_TAKE(file->unsynced);
    if (!log)
        return;
    HS_VECTOR_FOREACH(piece, &log->pieces)
        free_piece(log, piece);
    drop_sizes(log);
    LIST_REMOVE(log, link);
    hs_slot_free(log->copy);
    hs_arena_free(log->pieces.items);
    hs_arena_free(log->sizes.items);
    hs_arena_free(log);
}

hs_node *hs_unsynced_first(const hs_page_cache *cache) {
    return LIST_EMPTY(&cache->files) ? NULL : LIST_FIRST(&cache->files)->file;
}

bool hs_unsynced_is_at_risk(hs_node *file) {
    follow(file->unsynced, 0, file->size, true);
    return file->unsynced->pieces.count > 0 || file->unsynced->sizes.count > 0;
}

/* How far the kernel had got with a file. */
typedef struct progress {
    uint64_t seed;
    uint64_t oldest;     /* the first change in the log */
    uint64_t count;      /* of changes since */
    uint64_t first_lost; /* of the changes to the size */
    uint64_t all_lost;   /* a lost truncation: what came after it went to blocks that the file never got */
    uint64_t unit_bytes; /* each such part went its own way; 0 if they were written in order */
    uint64_t torn_at;    /* in order: where the last change that got anywhere stops */
} progress;

static uint64_t oldest_change(const hs_unsynced *log) {
    return HS_MIN(log->pieces.count > 0 ? log->pieces.items[0].change : UINT64_MAX,
                  log->sizes.count > 0 ? log->sizes.items[0].change : UINT64_MAX);
}

static void draw_progress(const hs_unsynced *log, progress *made) {
    static const uint64_t units[] = {0, SECTOR_BYTES, HS_PAGE_BYTES};
    hs_rng rng = {made->seed};
    made->unit_bytes = units[hs_rng_below(&rng, HS_COUNT(units))];
    if (made->unit_bytes > 0 || log->pieces.count == 0) {
        made->first_lost += hs_rng_below(&rng, 2) ? made->count : hs_rng_below(&rng, made->count + 1);
        return;
    }
    const old_bytes *last = &log->pieces.items[hs_rng_below(&rng, log->pieces.count)];
    made->torn_at = (last->offset + hs_rng_below(&rng, last->size + 1)) / SECTOR_BYTES * SECTOR_BYTES;
    made->first_lost = last->change + 1;
}

static progress progress_of(const hs_unsynced *log, uint64_t seed) {
    progress made = {.seed = seed, .oldest = oldest_change(log), .all_lost = UINT64_MAX};
    made.count = log->next_change - made.oldest;
    made.first_lost = made.oldest;
    if (seed != 0)
        draw_progress(log, &made);
    HS_VECTOR_FOREACH(size, &log->sizes)
        if (size->change >= made.first_lost && size->to < size->from)
            made.all_lost = HS_MIN(made.all_lost, size->change);
    return made;
}

/* For one sector, this holds from some change on. */
static bool is_lost(const progress *made, uint64_t change, uint64_t offset) {
    if (made->seed == 0 || change >= made->all_lost)
        return true;
    if (made->unit_bytes == 0)
        return change + (offset >= made->torn_at) >= made->first_lost;
    hs_rng rng = {hs_fold(made->seed, offset / made->unit_bytes)};
    return hs_rng_below(&rng, 2) && change >= made->oldest + hs_rng_below(&rng, made->count);
}

/* An append that stops at the end of a page may have taken the size only that far. */
static uint64_t size_left(const hs_unsynced *log, const progress *made) {
    HS_VECTOR_FOREACH(size, &log->sizes) {
        uint64_t part = HS_PAGE_DOWN(made->torn_at);
        if (size->change + 1 == made->first_lost && size->from < part && part < size->to && made->seed % 2)
            return part;
        if (size->change >= made->first_lost)
            return size->from;
    }
    return log->file->size;
}

static void undo(hs_slot *slot, const old_bytes *piece, const progress *made, uint64_t size, hs_loss *loss) {
    uint64_t end = HS_MIN(piece->offset + piece->size, size);
    for (uint64_t at = piece->offset, next; at < end; at = next) {
        next = HS_MIN((at / SECTOR_BYTES + 1) * SECTOR_BYTES, end);
        if (!is_lost(made, piece->change, at)) {
            loss->is_partial = true;
            continue;
        }
        (void)hs_slot_write(slot, at, piece->bytes ? piece->bytes + (at - piece->offset) : zeroes, next - at);
        loss->first_lost = HS_MIN(loss->first_lost, at);
        loss->end_lost = HS_MAX(loss->end_lost, next);
    }
}

hs_loss hs_unsynced_lose(hs_node *file, uint64_t seed) {
    hs_unsynced *log = file->unsynced;
    progress made = progress_of(log, seed);
    hs_loss loss = {.first_lost = UINT64_MAX, .size_before = file->size};
    uint64_t size = size_left(log, &made);
    loss.is_partial = log->sizes.count > 0 && size != log->sizes.items[0].from;
    keep_sizes(log, made.first_lost);
    hs_slot_clear(file->slot, HS_MIN(file->size, size), HS_SLOT_BYTES);
    for (size_t i = log->pieces.count; i-- > 0;)
        undo(file->slot, &log->pieces.items[i], &made, size, &loss);
    file->size = size;
    return loss;
}
