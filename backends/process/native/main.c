/* SPDX-License-Identifier: Apache-2.0 */
/* hairspring-engine: the executor that runs an unmodified program deterministically.
 *
 * A trial boots the program and runs it to its start (start.h). Up to there nothing is chosen, so later
 * trials with the same start and data seed begin from a snapshot.
 * A cold trial takes none and leaves its memory to the kernel alone, which makes it a check on ours. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "backends/process/native/cluster/boot.h"
#include "backends/process/native/cluster/course.h"
#include "backends/process/native/cluster/fault.h"
#include "backends/process/native/cluster/recovery.h"
#include "backends/process/native/cpu/claims.h"
#include "backends/process/native/debug/debug.h"
#include "backends/process/native/files/files.h"
#include "backends/process/native/guest/choices.h"
#include "backends/process/native/kernel/host.h"
#include "backends/process/native/kernel/output.h"
#include "backends/process/native/kernel/run.h"
#include "backends/process/native/memory/pager.h"
#include "backends/process/native/memory/regions.h"
#include "backends/process/native/schedule/lore.h"
#include "backends/process/native/schedule/queue.h"
#include "backends/process/native/schedule/races.h"
#include "backends/process/native/schedule/recipe.h"
#include "backends/process/native/schedule/schedule.h"
#include "backends/process/native/schedule/script.h"
#include "backends/process/native/schedule/strategy.h"
#include "backends/process/native/start.h"
#include "backends/process/native/verdict.h"
#include "backends/search/channel.h"
#include "protocol/base/clock.h"

/* We stop a little before the coordinator would, while we can still say where each thread is. */
enum {
    TIMEOUT_PERCENT = 95
};

enum {
    PLACEMENTS_MAX = 32
};

typedef struct engine {
    hs_channel *channel;
    json_object *setup;
    hs_judge judge; /* with no rules unless trials have histories */
    bool has_snapshot;
    uint64_t snapshot_data_seed;
    uint64_t snapshot_start;
} engine;

static void add_strings(hs_strings *strings, json_object *array) {
    HS_VALUE_FOREACH(text, array)
        hs_strings_add(strings, hs_value_text(text));
}

static void empty_world(void) {
    hs_space_release_memory();
    hs_world_boot();
    hs_output_boot();
    hs_schedule_boot();
    hs_start_boot();
}

static void boot(engine *self, uint64_t data_seed) {
    empty_world();
    hs_recovery_boot(hs_machine_new(HS_GUEST_HOST_NAME, data_seed));

    hs_image *image = HS_WORLD_NEW(hs_image);
    add_strings(&image->arguments, hs_get(self->setup, "arguments"));
    add_strings(&image->environment, hs_get(self->setup, "environment"));
    hs_error err;
    if (hs_process_boot(hs_get_text(self->setup, "program", ""), image, &err) < 0)
        hs_channel_fail(self->channel, &err);
    hs_sites_set_program(image->program.file.identity);
    hs_image_free(image);
    hs_run();
}

static void take_snapshot(engine *self, const hs_trial_request *request) {
    hs_arena_save_world();
    hs_files_save();
    hs_pager_arm();
    self->has_snapshot = true;
    self->snapshot_data_seed = request->data_seed;
    self->snapshot_start = request->start;
}

static bool restore_snapshot(const engine *self, const hs_trial_request *request) {
    if (!self->has_snapshot || self->snapshot_data_seed != request->data_seed ||
        self->snapshot_start != request->start ||
        (request->flags & (HS_TRIAL_COLD | HS_TRIAL_EVENTS | HS_TRIAL_STREAM)) || !hs_pager_restore())
        return false;
    hs_arena_restore_world();
    hs_files_restore();
    hs_claims_doubt();
    return true;
}

static void reach_start(engine *self, const hs_trial_request *request) {
    if (restore_snapshot(self, request))
        return;
    self->has_snapshot = false;
    boot(self, request->data_seed);
    if (hs_the_world->ending)
        return;
    hs_space_settle();
    if (!(request->flags & (HS_TRIAL_COLD | HS_TRIAL_ALONE)))
        take_snapshot(self, request);
}

/* A replay must not depend on what a search has learned. */
static void adopt_lore(const engine *self, const hs_trial_request *request) {
    size_t size;
    uint64_t version;
    const void *knowledge = hs_channel_knowledge(self->channel, &size, &version);
    bool is_seeded = request->steering == HS_STEER_SEED;
    hs_lore_adopt(knowledge, request->steering == HS_STEER_CHOICES ? 0 : size, is_seeded ? version : 0,
                  request->start);
}

/* All zeroes makes no choice. */
static hs_recipe draw_recipe(const hs_trial_request *request) {
    if (request->steering == HS_STEER_SHORTER)
        return hs_recipe_shorter(request);
    hs_script_load(request->choices, request->choice_count);
    if (request->steering == HS_STEER_NEAR)
        return hs_recipe_near(request->seed);
    if (request->steering == HS_STEER_SEED && request->index > 0)
        return hs_recipe_draw(request);
    return (hs_recipe){0};
}

static void race(const engine *self, const hs_trial_request *request) {
    hs_the_world->racing = true;
    hs_machine_seed(request->seed);
    hs_schedule_begin();
    adopt_lore(self, request);
    hs_recipe recipe = draw_recipe(request);
    hs_strategy_begin(&recipe);
    hs_faults_begin(request->seed, request->steering == HS_STEER_SEED && request->index > 0);
    if (request->steering == HS_STEER_SEED && request->index > 0)
        hs_choices_begin(&recipe.answers, request->seed);
    if (request->steering == HS_STEER_SEED)
        hs_races_begin(request->flags & HS_TRIAL_LEARN);
    hs_run();
}

static void run_program(engine *self, const hs_trial_request *request) {
    reach_start(self, request);
    if (!hs_the_world->ending)
        race(self, request);
}

/* A snapshot holds one process, so every trial boots its cluster. */
static void run_cluster(const hs_trial_request *request) {
    empty_world();
    hs_lore_adopt(NULL, 0, 0, 0);
    hs_script_load(request->choices, request->choice_count);
    bool draws = request->steering == HS_STEER_SEED && request->index > 0;
    hs_recipe recipe =
        draws || request->steering == HS_STEER_NEAR ? hs_recipe_for_cluster(request->seed) : (hs_recipe){0};
    hs_cluster_boot(request, &recipe, draws);
    hs_run();
}

static void run_trial(engine *self, const hs_trial_request *request, hs_trial_result *result) {
    hs_the_options.flags = request->flags;
    hs_the_options.start = request->start;
    hs_the_options.ticks_max = request->steps_max ?: UINT64_MAX;
    hs_the_options.deadline_ms =
        hs_clock_monotonic_ms() + hs_get_u64(self->setup, "timeout_ms", 0) / 100 * TIMEOUT_PERCENT;
    if (request->flags & HS_TRIAL_DEBUG)
        hs_debug_begin(hs_get_u64(self->setup, "stop_at", UINT64_MAX));
    if (hs_the_options.cluster)
        run_cluster(request);
    else
        run_program(self, request);
    if (hs_is_debugged())
        hs_debug_end();

    hs_verdict_reach(hs_get_bool(self->setup, "hang_is_violation"), &self->judge, result);
    hs_hosts_stop();
    hs_schedule_report(request->choice_count, result);
    hs_races_report(&result->coverage);
    hs_races_stop();
    result->steps = hs_the_world->ticks;
    result->trace_hash = hs_the_world->trace_hash;
}

static int start(engine *self, hs_error *err) {
    self->setup = hs_the_options.setup = hs_channel_setup(self->channel);
    hs_the_options.cluster = hs_get(self->setup, "cluster");
    json_object *culprit;
    if (hs_faults_read(hs_get(self->setup, "faults"), hs_the_options.cluster, &hs_the_options.faults,
                       &culprit, err) < 0)
        return err->code;
    hs_the_options.project = hs_get_text(self->setup, "project", "/");
    hs_the_options.tasks_max = HS_MIN(hs_get_u64(self->setup, "tasks_max", 0), HS_COUNTER_SETS_MAX - 1);
    hs_the_options.trail = hs_channel_trail(self->channel);
    json_object *rules = hs_get(self->setup, "history");
    hs_the_options.keeps_operations = rules && !hs_get(rules, "file");
    if (rules && hs_judge_init(&self->judge, rules, err) < 0)
        return hs_error_prefix(err, "history");
    int r = hs_arenas_init(err);
    if (r < 0)
        return r;
    hs_races_init();
    r = hs_cpu_init(err);
    if (r == 0 && hs_the_options.cluster) {
        hs_sites_omit_plain();
        hs_arenas_use_huge_pages();
    }
    return r < 0 ? r : hs_files_init(err);
}

/* Randomisation sometimes puts this program where guests go, and then it is drawn again. The number of
 * arguments counts the tries. */
static bool move_aside(int argc, char **argv) {
    if (hs_space_is_clear_of_engine())
        return true;
    char *again[PLACEMENTS_MAX + 1] = {0};
    for (int i = 0; i <= argc && argc < PLACEMENTS_MAX; i++)
        again[i] = argv[0];
    if (again[0])
        execv(argv[0], again);
    return false;
}

int main(int argc, char **argv) {
    static engine self;
    bool is_aside = move_aside(argc, argv);
    hs_error err;
    if (hs_channel_open(&self.channel, &err) < 0) {
        fprintf(stderr, "hairspring-engine is started by Hairspring itself; see hairspringctl --help (%s)\n",
                err.message);
        return EXIT_FAILURE;
    }
    if (!is_aside)
        hs_error_say(&err, -EOPNOTSUPP,
                     "this host loads libraries where the engine needs room (vm.legacy_va_layout)");
    if (!is_aside || start(&self, &err) < 0)
        hs_channel_fail(self.channel, &err);

    hs_trial_result result = {0};
    for (hs_trial_request request; hs_channel_next(self.channel, &request);) {
        hs_trial_result_reset(&result);
        run_trial(&self, &request, &result);
        hs_channel_finish(self.channel, &result);
    }
    _exit(EXIT_SUCCESS); /* a sanitized build's leak check would need ptrace, which the sandbox refuses */
}
