/* SPDX-License-Identifier: Apache-2.0 */
/* Vector clocks, and a table of the latest accesses to each word. */
#include "backends/process/native/schedule/races.h"

#include <sys/syscall.h>

#include "backends/process/knowledge.h"
#include "backends/process/native/kernel/ending.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    CLOCK_WIDTH = 64, /* threads beyond this share a place */
    WORD_BYTES = 8,
    WORD_COUNT = 1 << 17,
    LOCK_COUNT = 1 << 12,
    READS_KEPT = 2,
    VISITS_SEEN_IN_FULL = 64, /* then one in sixteen more each time */
};

enum {
    WEIGHT_PRIVATE_CALL = 1,
    WEIGHT_LIBRARY_RACE = 2,
    WEIGHT_CALL = 4,
    WEIGHT_ATOMIC = 8,
    WEIGHT_RACE = 8,
};

typedef struct hs_sighting {
    uint64_t trial;
    hs_known_site facts;
    uint16_t weight_if_shared;
} sighting;

typedef struct touch {
    sighting *site; /* NULL for none */
    uint32_t runner_number;
    uint32_t time;
    uint8_t bytes; /* a bit for each byte of the word */
    bool atomic;
} touch;

typedef struct location {
    uint64_t trial;
    uint64_t key[2];
} location;

typedef struct word {
    location where;
    touch write;
    touch reads[READS_KEPT];
} word;

typedef struct lock {
    location where;
    uint32_t clock[CLOCK_WIDTH];
} lock;

/* Both tables forget on a collision. */
static struct tables {
    uint64_t trial;
    HS_VECTOR(sighting *) sighted;
    word *words;
    lock *locks;
} * seen;

static bool learning;

void hs_races_init(void) {
    seen = hs_arena_alloc(HS_LASTING, sizeof *seen);
    /* Not zeroed, which would touch every page: the arena is still fresh. */
    seen->words = hs_arena_realloc(HS_LASTING, NULL, WORD_COUNT * sizeof(word));
    seen->locks = hs_arena_realloc(HS_LASTING, NULL, LOCK_COUNT * sizeof(lock));
}

static uint32_t *own_time(const hs_runner *runner) {
    return &runner->clock[runner->number % CLOCK_WIDTH];
}

static void start_clock(hs_runner *runner) {
    runner->clock = hs_arena_alloc(HS_WORLD, CLOCK_WIDTH * sizeof *runner->clock);
    *own_time(runner) = 1;
}

static void merge(uint32_t *into, const uint32_t *from) {
    for (int i = 0; i < CLOCK_WIDTH; i++)
        into[i] = HS_MAX(into[i], from[i]);
}

void hs_races_begin(bool learns) {
    learning = learns;
    hs_sites_watch_all(learns);
    seen->trial++;
    seen->sighted.count = 0;
    if (learns)
        start_clock(hs_the_world->current->runner);
}

void hs_races_inherit(hs_runner *child, hs_runner *parent) {
    if (!learning)
        return;
    start_clock(child);
    merge(child->clock, parent->clock);
    ++*own_time(parent);
}

static location locate(uint64_t address) {
    location where = {.trial = seen->trial};
    hs_space_key(address, where.key);
    return where;
}

/* Neighbours stay neighbours, which saves page faults. */
static size_t index_of(const location *where, size_t unit, size_t count) {
    return (where->key[1] / unit + hs_fold(where->key[0], where->key[1] >> 16)) % count;
}

static lock *find_lock(uint64_t address, bool create) {
    location where = locate(address);
    lock *found = &seen->locks[index_of(&where, sizeof(uint32_t), LOCK_COUNT)];
    if (memcmp(&found->where, &where, sizeof where) == 0)
        return found;
    if (create)
        *found = (lock){where};
    return create ? found : NULL;
}

static void release(hs_runner *runner, lock *into) {
    merge(into->clock, runner->clock);
    ++*own_time(runner);
}

void hs_races_release(const hs_thread *thread, uint64_t address) {
    if (learning)
        release(thread->runner, find_lock(address, true));
}

/* On x86-64 a plain load acquires and a plain store releases, but it is taken to mean that only where
 * atomics are used too. */
static void synchronize(hs_runner *runner, uint64_t address, const hs_access *access) {
    lock *found = find_lock(address, access->atomic);
    if (found && (access->atomic || !access->writes))
        merge(runner->clock, found->clock);
    if (found && access->writes)
        release(runner, found);
}

static void compare(const hs_runner *runner, const touch *now, const touch *earlier) {
    if (!earlier->site || earlier->runner_number == now->runner_number || !(earlier->bytes & now->bytes))
        return;
    bool unordered = earlier->time > runner->clock[earlier->runner_number % CLOCK_WIDTH];
    if (unordered || now->atomic)
        now->site->facts.weight = now->site->weight_if_shared;
    if (unordered || earlier->atomic)
        earlier->site->facts.weight = earlier->site->weight_if_shared;
}

static void touch_word(const hs_runner *runner, uint64_t address, touch now, bool writes) {
    location where = locate(address);
    word *found = &seen->words[index_of(&where, WORD_BYTES, WORD_COUNT)];
    if (memcmp(&found->where, &where, sizeof where) != 0)
        *found = (word){where};

    compare(runner, &now, &found->write);
    for (int i = 0; writes && i < READS_KEPT; i++)
        compare(runner, &now, &found->reads[i]);
    if (writes) {
        found->write = now;
        return;
    }
    if (found->reads[0].site != now.site || found->reads[0].runner_number != now.runner_number)
        found->reads[1] = found->reads[0];
    found->reads[0] = now;
}

static void touch_memory(hs_runner *runner, sighting *site, const hs_access *access) {
    uint64_t address = hs_cpu_address(&runner->thread->registers, access), end = address + access->size;
    touch now = {site, (uint32_t)runner->number, *own_time(runner), .atomic = access->atomic};
    for (uint64_t start = address - address % WORD_BYTES; start < end; start += WORD_BYTES) {
        uint64_t first = HS_MAX(address, start) - start, last = HS_MIN(end - start, WORD_BYTES);
        now.bytes = (uint8_t)((1u << last) - (1u << first));
        touch_word(runner, start, now, access->writes);
    }
    synchronize(runner, address, access);
}

/* Calls that other threads can hardly notice. */
static bool is_private_call(long number) {
    static const long calls[] = {
        SYS_brk,          SYS_mmap,
        SYS_mprotect,     SYS_madvise,
        SYS_rseq,         SYS_set_robust_list,
        SYS_sigaltstack,  SYS_rt_sigprocmask,
        SYS_rt_sigaction, SYS_getpid,
        SYS_gettid,       SYS_getrandom,
        SYS_prctl,        SYS_sched_getaffinity,
        SYS_clone3,       SYS_exit,
    };
    for (size_t i = 0; i < HS_COUNT(calls); i++)
        if (calls[i] == number)
            return true;
    return false;
}

static bool is_in_system_library(uint64_t pc) {
    const hs_region *region = hs_space_find(hs_own_space, pc);
    const char *path = region->has_backing ? region->backing.path : NULL;
    return path && (hs_text_after(path, "/usr/lib") || hs_text_after(path, "/lib"));
}

static sighting *sight(const hs_runner *runner, hs_site *site, const hs_access *access) {
    if (!site->sighting)
        site->sighting = hs_arena_alloc(HS_LASTING, sizeof(sighting));
    sighting *found = site->sighting;
    if (found->trial == seen->trial)
        return found;

    *found = (sighting){.trial = seen->trial, .facts.id = site->id};
    if (!access)
        found->facts.weight =
            is_private_call(runner->thread->call.number) ? WEIGHT_PRIVATE_CALL : WEIGHT_CALL;
    else if (access->atomic)
        found->weight_if_shared = WEIGHT_ATOMIC;
    else
        found->weight_if_shared =
            is_in_system_library(runner->thread->registers.rip) ? WEIGHT_LIBRARY_RACE : WEIGHT_RACE;
    *HS_VECTOR_PUSH(HS_LASTING, &seen->sighted) = found;
    return found;
}

uint64_t hs_races_observe(hs_runner *runner, hs_site *site, const hs_access *access, uint64_t visit) {
    if (!learning)
        return HS_NEVER;
    sighting *found = sight(runner, site, access);
    found->facts.visits = (uint32_t)HS_MAX(found->facts.visits, HS_MIN(visit, UINT32_MAX));
    found->facts.threads += visit == 1 && found->facts.threads < UINT16_MAX;
    if (access)
        touch_memory(runner, found, access);
    return visit + (visit < VISITS_SEEN_IN_FULL ? 1 : visit / 16);
}

void hs_races_report(uint8_t **coverage) {
    if (!learning || !hs_the_world->racing)
        return;
    hs_knowledge learned = {
        .ticks = hs_the_world->ending->kind == HS_ENDING_EXIT ? hs_the_world->ticks : 0,
        .slices = hs_the_world->schedule->slices,
        .is_concurrent = true,
    };
    HS_APPEND(*coverage, &learned, sizeof learned);
    size_t count = 0;
    HS_VECTOR_FOREACH(each, &seen->sighted)
        if ((*each)->facts.weight > 0 && count++ < HS_KNOWN_SITES_MAX)
            HS_APPEND(*coverage, &(*each)->facts, sizeof(hs_known_site));
}
