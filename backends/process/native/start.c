/* SPDX-License-Identifier: Apache-2.0 */
/* Finds a trial's start, and the later ones that the search might use. */
#include "backends/process/native/start.h"

#include <sys/syscall.h>

#include "backends/process/native/kernel/host.h"
#include "backends/process/native/kernel/timer.h"
#include "backends/process/native/schedule/queue.h"
#include "protocol/base/text.h"

/* The first thread starts on a multiple of this, and on a new slice, so that a longer environment, which
 * takes longer to read, seldom changes what follows. The program sees the jump, so it must be short. */
#define CONCURRENCY_GRID_NS HS_NS_PER_MS

enum {
    FIRST_SPAWN,
    FIRST_FILE,
    AFTER_LONGEST_CALM
};

typedef struct hs_starts {
    uint64_t files_opened;
    uint64_t files_at_last_call;
    uint64_t files_at_last_spawn;
    uint64_t ticks_at_last_spawn;
    uint64_t longest_calm_ticks;
    bool has_asked;                       /* for a choice */
    hs_start_offer passed[HS_STARTS_MAX]; /* with the counts at that moment */
} hs_starts;

void hs_start_boot(void) {
    hs_the_world->starts = HS_WORLD_NEW(hs_starts);
}

static bool is_argument(const char *path) {
    const hs_process *first = hs_the_world->first_process;
    const char *end = first->arguments + first->arguments_size;
    for (const char *word = first->arguments; word && (word += strlen(word) + 1) < end;)
        if (hs_text_is(word, path) || (hs_text_after(path, word) && path[strlen(word)] == '/' && *word))
            return true;
    return false;
}

void hs_start_note_file(const char *path) {
    const char *within = hs_text_after(path, hs_the_options.project);
    if (hs_the_world->concurrent && hs_the_world->first_process &&
        ((within && *within == '/') || is_argument(path)))
        hs_the_world->starts->files_opened++;
}

static bool pass(int kind, uint64_t start) {
    if (kind >= 0 && !hs_the_world->starts->has_asked)
        hs_the_world->starts->passed[kind] =
            (hs_start_offer){start, hs_the_world->ticks, hs_schedule_slices()};
    return !hs_the_world->racing && start == hs_the_options.start;
}

/* Of the threads started after a new file, the one that follows the longest calm is the likeliest to be
 * the user's first. */
static bool pass_spawn(hs_starts *starts) {
    uint64_t calm_ticks = hs_the_world->ticks - starts->ticks_at_last_spawn;
    bool follows_file = starts->files_opened > starts->files_at_last_spawn;
    starts->ticks_at_last_spawn = hs_the_world->ticks;
    if (!follows_file || !hs_host_is_alone())
        return false;
    starts->files_at_last_spawn = starts->files_opened;
    bool is_longest = calm_ticks > starts->longest_calm_ticks;
    starts->longest_calm_ticks = HS_MAX(calm_ticks, starts->longest_calm_ticks);
    return pass(is_longest ? AFTER_LONGEST_CALM : -1, 2 * starts->files_opened + 1);
}

static bool pass_request(hs_starts *starts) {
    if (!hs_the_world->concurrent)
        hs_schedule_restart_slice();
    bool is_start = !hs_the_world->concurrent && pass(FIRST_SPAWN, 0);
    starts->has_asked = true;
    return is_start;
}

/* It stands in for start 0 until a thread or a request takes its place. */
static bool pass_alarm(const hs_starts *starts, long number) {
    bool arms = number == SYS_alarm || number == SYS_setitimer || number == SYS_timer_settime;
    return arms && !hs_the_world->concurrent && !starts->has_asked &&
           starts->passed[FIRST_SPAWN].start != HS_START_AT_ALARM && pass(FIRST_SPAWN, HS_START_AT_ALARM);
}

bool hs_start_is_reached(const hs_thread *thread, bool asks_for_choice) {
    hs_starts *starts = hs_the_world->starts;
    if (hs_the_options.cluster)
        return false;
    if (!starts->has_asked && hs_the_options.faults.kinds)
        return pass_request(starts);
    long number = thread->call.number;
    bool spawns = number == SYS_clone || number == SYS_fork || number == SYS_vfork;
    if (spawns && !hs_the_world->concurrent) {
        hs_the_world->concurrent = true;
        hs_clock_advance((hs_the_world->now_ns / CONCURRENCY_GRID_NS + 1) * CONCURRENCY_GRID_NS);
        hs_schedule_restart_slice();
        hs_the_world->concurrent_since_ns = hs_the_world->now_ns;
        starts->ticks_at_last_spawn = hs_the_world->ticks;
        return pass(FIRST_SPAWN, 0);
    }
    if (!starts->has_asked && asks_for_choice)
        return pass_request(starts);
    if (pass_alarm(starts, number))
        return true;
    if (starts->files_opened > starts->files_at_last_call) {
        starts->files_at_last_call = starts->files_opened;
        if (hs_host_is_alone() &&
            pass(starts->passed[FIRST_FILE].start ? -1 : FIRST_FILE, 2 * starts->files_opened))
            return true;
    }
    return spawns && pass_spawn(starts);
}

void hs_start_report(hs_start_offer offers[HS_STARTS_MAX]) {
    for (int i = 0; i < HS_STARTS_MAX; i++) {
        const hs_start_offer *passed = &hs_the_world->starts->passed[i];
        if (i == FIRST_SPAWN || passed->start != 0)
            offers[i] = (hs_start_offer){passed->start, hs_the_world->ticks - passed->ticks,
                                         hs_schedule_slices() - passed->slices};
    }
}
