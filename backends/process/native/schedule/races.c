/* SPDX-License-Identifier: Apache-2.0 */
/* Vector clocks, and a table of the latest accesses to each word. */
#include "backends/process/native/schedule/races.h"

#include "backends/process/native/cluster/fault.h"
#include "backends/process/native/guest/choices.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/schedule/lore.h"
#include "backends/process/native/schedule/strategy.h"
#include "backends/process/native/schedule/weights.h"
#include "backends/process/native/start.h"
#include "protocol/base/containers.h"

enum {
    CLOCK_WIDTH = 64, /* threads beyond this share a place */
    WORD_BYTES = 8,
    WORD_COUNT = 1 << 17,
    LOCK_COUNT = 1 << 12,
    READS_KEPT = 2,
    FEATURE_VISITS_MAX = 4,
    FEATURE_STOPS_MAX = 512,  /* a large program has fewer of its visits watched */
    VISITS_SEEN_IN_FULL = 64, /* then sixteen for each doubling */
};

typedef struct hs_sighting {
    uint64_t trial;
    hs_known_site facts;
} sighting;

typedef struct touch {
    sighting *site; /* NULL for none */
    uint32_t runner_number;
    uint32_t time;
    uint8_t weight; /* that its site gets if this turns out to be shared */
    uint8_t visit;
    uint8_t bytes; /* a bit for each byte of the word */
    uint8_t handler_depth;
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
    uint32_t first_runner_number;
    bool has_two_users;
} word;

typedef struct lock {
    uint32_t clock[CLOCK_WIDTH];
} lock;

/* Both tables forget on a collision. */
static struct tables {
    uint64_t trial;
    HS_VECTOR(sighting *) sighted;
    HS_VECTOR(uint32_t) new_features;
    hs_trap leads[HS_LEADS_MAX]; /* a ring */
    size_t lead_count;
    size_t leads_wanted;
    size_t choices_when_new;
    uint32_t requests_when_new;
    uint64_t observations;
    hs_known_thread threads[HS_KNOWN_THREADS_MAX]; /* by number */
    word *words;
    lock *locks;
    location *lock_places; /* apart from the locks, since every access looks here and few find one */
} * seen;

static enum {
    NOT_WATCHING,
    FOR_FEATURES,
    FOR_SITES
} watching;
static uint64_t feature_visits;

void hs_races_init(void) {
    seen = hs_arena_alloc(HS_LASTING, sizeof *seen);
    /* Not zeroed, which would touch every page: the arena is still fresh. */
    seen->words = hs_arena_realloc(HS_LASTING, NULL, WORD_COUNT * sizeof(word));
    seen->locks = hs_arena_realloc(HS_LASTING, NULL, LOCK_COUNT * sizeof(lock));
    seen->lock_places = hs_arena_realloc(HS_LASTING, NULL, LOCK_COUNT * sizeof(location));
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
    watching = learns ? FOR_SITES : FOR_FEATURES;
    feature_visits = HS_MIN(1 + FEATURE_STOPS_MAX / (1 + hs_lore_visitors()), FEATURE_VISITS_MAX);
    hs_sites_watch_all(learns);
    seen->trial++;
    seen->sighted.count = seen->new_features.count = seen->observations = 0;
    seen->lead_count = seen->leads_wanted = seen->choices_when_new = 0;
    seen->requests_when_new = 0;
    memset(seen->leads, 0, sizeof seen->leads);
    if (!learns)
        return;
    memset(seen->threads, 0, sizeof seen->threads);
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        start_clock(thread->runner);
}

void hs_races_stop(void) {
    watching = NOT_WATCHING;
    hs_sites_watch_all(false);
}

void hs_races_inherit(hs_runner *child, hs_runner *parent) {
    if (watching != FOR_SITES)
        return;
    start_clock(child);
    if (!parent)
        return;
    merge(child->clock, parent->clock);
    ++*own_time(parent);
}

/* One that leaves by longjmp is never counted out. That does no harm, since depths are only compared. */
void hs_races_enter_handler(const hs_thread *thread) {
    thread->runner->handler_depth++;
}

void hs_races_leave_handler(const hs_thread *thread) {
    thread->runner->handler_depth--;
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

/* Quicker than memcmp, which matters since every watched access asks. */
static bool is_same(const location *a, const location *b) {
    return a->key[1] == b->key[1] && a->key[0] == b->key[0] && a->trial == b->trial;
}

static lock *find_lock(uint64_t address, bool create) {
    location where = locate(address);
    size_t index = index_of(&where, sizeof(uint32_t), LOCK_COUNT);
    if (is_same(&seen->lock_places[index], &where))
        return &seen->locks[index];
    if (!create)
        return NULL;
    seen->lock_places[index] = where;
    seen->locks[index] = (lock){0};
    return &seen->locks[index];
}

static void release(hs_runner *runner, lock *into) {
    merge(into->clock, runner->clock);
    ++*own_time(runner);
}

void hs_races_release(const hs_thread *thread, uint64_t address) {
    if (watching == FOR_SITES)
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

static void note_feature(uint64_t hash) {
    uint32_t feature = (uint32_t)(hash % HS_FEATURE_COUNT);
    if (hs_lore_has_seen(hs_the_lore, feature) || seen->new_features.count == HS_FEATURE_COUNT)
        return;
    *HS_VECTOR_PUSH(HS_LASTING, &seen->new_features) = feature;
    seen->leads_wanted = HS_LEADS_MAX - 1;
    seen->choices_when_new = hs_the_world->schedule->choices.count;
    seen->requests_when_new = hs_choices_asked();
}

void hs_races_note_goal(uint64_t hash) {
    if (watching != NOT_WATCHING)
        note_feature(hash);
}

static uint64_t name_of(const touch *visit) {
    return hs_fold(visit->site->facts.id, visit->visit);
}

static void raise_weight(const touch *shared, const touch *other) {
    uint8_t *weight = &shared->site->facts.weight;
    *weight = HS_MAX(*weight, other->weight == HS_WEIGHT_LEAST ? HS_WEIGHT_LEAST : shared->weight);
}

static void compare(const hs_runner *runner, const touch *now, const touch *earlier) {
    bool is_own = earlier->runner_number == now->runner_number;
    if (!earlier->site || !(earlier->bytes & now->bytes) ||
        (is_own && earlier->handler_depth == now->handler_depth))
        return;
    if (watching == FOR_FEATURES) {
        note_feature(hs_fold(name_of(earlier), name_of(now)));
        return;
    }
    bool unordered = is_own || earlier->time > runner->clock[earlier->runner_number % CLOCK_WIDTH];
    if (unordered || now->atomic)
        raise_weight(now, earlier);
    if (unordered || earlier->atomic)
        raise_weight(earlier, now);
}

static void touch_word(const hs_runner *runner, uint64_t address, touch now, bool writes) {
    location where = locate(address);
    word *found = &seen->words[index_of(&where, WORD_BYTES, WORD_COUNT)];
    if (!is_same(&found->where, &where))
        *found = (word){where, .first_runner_number = now.runner_number};
    found->has_two_users |= now.runner_number != found->first_runner_number;
    if (found->has_two_users && now.weight == HS_WEIGHT_SHARED_MAPPING)
        now.site->facts.weight = now.weight;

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

static void touch_memory(hs_runner *runner, touch now, const hs_access *access) {
    uint64_t address = hs_cpu_address(&runner->thread->registers, access), end = address + access->size;
    now.atomic = access->atomic;
    if (watching == FOR_SITES) {
        now.time = *own_time(runner);
        now.weight = hs_weight_of_access(&runner->thread->registers, access, address);
    }
    for (uint64_t start = address - address % WORD_BYTES; start < end; start += WORD_BYTES) {
        uint64_t first = HS_MAX(address, start) - start, last = HS_MIN(end - start, WORD_BYTES);
        now.bytes = (uint8_t)((1u << last) - (1u << first));
        touch_word(runner, start, now, access->writes);
    }
    if (watching == FOR_SITES)
        synchronize(runner, address, access);
}

static sighting *sight(hs_site *site) {
    if (!site->sighting)
        site->sighting = hs_arena_alloc(HS_LASTING, sizeof(sighting));
    if (site->sighting->trial != seen->trial) {
        *site->sighting = (sighting){.trial = seen->trial, .facts.id = site->id};
        *HS_VECTOR_PUSH(HS_LASTING, &seen->sighted) = site->sighting;
    }
    return site->sighting;
}

static uint64_t stride_at(uint64_t visit) {
    return visit <= VISITS_SEEN_IN_FULL ? 1 : UINT64_C(1) << (63 - __builtin_clzll(visit / 16));
}

uint64_t hs_races_next_visit(const hs_site *site, const hs_access *access, uint64_t visit) {
    if (watching == FOR_SITES)
        return (visit + stride_at(visit) - 1) & -stride_at(visit);
    if (watching == NOT_WATCHING || visit > feature_visits)
        return HS_NEVER;
    /* An access that is not known may be counted by chance, and then must be passed over. */
    const hs_known_site *known = hs_lore_find(site->id);
    return (known ? known->weight > HS_WEIGHT_LEAST : !access || access->atomic) ? visit : HS_NEVER;
}

static void observe_feature(hs_runner *runner, touch now, const hs_access *access) {
    note_feature(name_of(&now));
    if (access)
        touch_memory(runner, now, access);
    /* The visit that was new and the next few are where a further preemption leads somewhere else. */
    if (seen->leads_wanted > 0) {
        seen->leads_wanted--;
        seen->leads[seen->lead_count++ % HS_LEADS_MAX] = (hs_trap){now.site->facts.id, now.visit};
    }
}

static void count_for_thread(const hs_runner *runner, uint64_t visit) {
    if (runner->number >= HS_KNOWN_THREADS_MAX)
        return;
    hs_known_thread *facts = &seen->threads[runner->number];
    *facts = (hs_known_thread){.id = runner->id,
                               .visits = (uint32_t)HS_MIN(facts->visits + stride_at(visit), UINT32_MAX),
                               .is_new = hs_runner_is_new(runner),
                               .long_timeouts = runner->long_timeouts};
}

void hs_races_observe(hs_runner *runner, hs_site *site, const hs_access *access, uint64_t visit) {
    touch now = {.site = sight(site),
                 .runner_number = (uint32_t)runner->number,
                 .visit = (uint8_t)visit,
                 .handler_depth = runner->handler_depth};
    if (watching == FOR_FEATURES) {
        observe_feature(runner, now, access);
        return;
    }
    hs_known_site *facts = &now.site->facts;
    facts->visits = (uint32_t)HS_MAX(facts->visits, HS_MIN(visit, UINT32_MAX));
    facts->threads += visit == 1 && facts->threads < UINT16_MAX;
    facts->is_call = !access;
    if (!access || access->atomic)
        count_for_thread(runner, visit);
    if (access)
        touch_memory(runner, now, access);
    else
        facts->weight = HS_MAX(facts->weight, hs_weight_of_call(runner->thread->call.number));
    seen->observations++;
}

/* The trial never reached its start. It offers another if it came near enough to an alarm. */
static void report_alone(uint8_t **coverage) {
    hs_findings found = {.ticks = hs_the_world->ticks, .idle_ns = hs_the_world->schedule->idle_ns};
    hs_start_report(found.offers);
    found.has_started = found.offers[0].start == HS_START_AT_ALARM && hs_the_world->schedule->has_short_waits;
    HS_APPEND(*coverage, &found, sizeof found);
}

void hs_races_report(uint8_t **coverage) {
    if (!hs_the_world->racing)
        report_alone(coverage);
    if (watching == NOT_WATCHING || (watching == FOR_FEATURES && seen->new_features.count == 0))
        return;
    hs_findings found = {
        .ticks = hs_the_world->ending->kind == HS_ENDING_EXIT ? hs_the_world->ticks : 0,
        .has_short_waits = hs_the_world->schedule->has_short_waits,
        .idle_ns = hs_the_world->schedule->idle_ns,
        .has_started = true,
        .observations = seen->observations,
        .feature_count = (uint32_t)seen->new_features.count,
        .recipe = hs_strategy_used(seen->choices_when_new),
    };
    found.recipe.answers = hs_choices_used(seen->requests_when_new);
    memcpy(found.recipe.leads, seen->leads, sizeof seen->leads);
    hs_start_report(found.offers);
    hs_faults_report_offers(found.fault_offers);
    arraddnptr(*coverage, sizeof found);
    HS_VECTOR_FOREACH(each, &seen->sighted) {
        if ((*each)->facts.weight == 0 || found.site_count == HS_KNOWN_SITES_MAX)
            continue;
        HS_APPEND(*coverage, &(*each)->facts, sizeof(hs_known_site));
        found.site_count++;
    }
    for (size_t i = 0; watching == FOR_SITES && i < HS_KNOWN_THREADS_MAX; i++) {
        if (seen->threads[i].visits == 0)
            continue;
        HS_APPEND(*coverage, &seen->threads[i], sizeof(hs_known_thread));
        found.thread_count++;
    }
    HS_APPEND(*coverage, seen->new_features.items, found.feature_count * sizeof(uint32_t));
    memcpy(*coverage, &found, sizeof found);
}
