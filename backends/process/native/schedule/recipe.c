/* SPDX-License-Identifier: Apache-2.0 */
/* The odds below were set on the programs of tests/bench and on SCTBench. */
#include "backends/process/native/schedule/recipe.h"

#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/schedule/lore.h"
#include "backends/process/native/schedule/queue.h"
#include "backends/process/native/schedule/script.h"
#include "protocol/base/containers.h"

enum {
    SHALLOW_TRIALS = 256, /* most bugs need one or two preemptions, so those are tried first */
    CHOICES_MAX = 4096,   /* keeps a failure quick to shrink */
    WALK_SWITCHES_MAX = 1024,
    UNKNOWN_VISITS = 4096,
    PATIENCE_SLICES_MAX = 8,
    STALL_NS_MIN = 1 << 16,
    LARGE_SITES_MIN = 64,
    NEW_WALK_GAP_MAX = 32,
    CLUSTER_CHOICES_MAX = 16,
    CLUSTER_GAP_MIN = 1 << 6,
    CLUSTER_GAP_MAX = 1 << 16,
    LATE_VISITS_MAX = 64,
    BURST_CHOICES_MIN = 4,
    QUARRY_TRIES = 3,
    QUARRY_REACH_MIN = 16,
    QUARRY_VISITS_MAX = 1 << 16, /* each is a stop */
};

static hs_rng rng;

static uint64_t below(uint64_t n) {
    return hs_rng_below(&rng, n);
}

static bool one_in(uint64_t n) {
    return below(n) == 0;
}

/* A power of two from low up to high, each as likely as another. */
static uint64_t power_between(uint64_t low, uint64_t high) {
    uint64_t first = 63 - (uint64_t)__builtin_clzll(low | 1);
    uint64_t last = 63 - (uint64_t)__builtin_clzll(HS_MAX(low, high) | 1);
    return UINT64_C(1) << (first + below(last - first + 1));
}

static hs_recipe begin(uint64_t seed) {
    rng.state = hs_mix(seed);
    hs_recipe recipe = {.seed = hs_rng_next(&rng), .choices_max = CHOICES_MAX};
    recipe.patience = (uint32_t)power_between(1, HS_MIN(2 * hs_the_lore->slices, PATIENCE_SLICES_MAX));
    return recipe;
}

/* Bugs gather at the start and the end of a loop. */
static uint32_t draw_visit(const hs_known_site *site) {
    if (one_in(2))
        return 1 + (uint32_t)below(site->visits);
    uint64_t reach = power_between(1, 4), usual = site->usual_visits;
    uint64_t from_edge = below(HS_MIN(usual, reach));
    return (uint32_t)(one_in(3) ? usual - from_edge : 1 + from_edge);
}

static uint32_t draw_victim(uint64_t threads) {
    return one_in(3) ? 0 : one_in(2) ? 1 : 1 + (uint32_t)below(threads);
}

/* In the first free place, or else over another. */
static void add_trap(hs_recipe *recipe, hs_trap trap) {
    size_t place = 0;
    while (place < HS_TRAPS_MAX && recipe->traps[place].visit > 0)
        place++;
    recipe->traps[place < HS_TRAPS_MAX ? place : below(HS_TRAPS_MAX)] = trap;
}

static void add_known_traps(hs_recipe *recipe, size_t count) {
    for (size_t i = 0; i < count && hs_the_lore->site_count > 0; i++) {
        const hs_known_site *site = hs_lore_draw(&rng);
        uint32_t visit = draw_visit(site);
        add_trap(recipe, (hs_trap){site->id, visit, draw_victim(site->threads)});
    }
}

static bool is_later_start(void) {
    return hs_the_lore->start > HS_START_AT_ALARM;
}

/* A thread that is there at a later start is likelier to be the runtime's own. At the first start, so are
 * the earlier visits of a thread. */
static void add_quarry(hs_recipe *recipe) {
    bool is_first_start = !is_later_start();
    int tries = is_first_start ? 1 : QUARRY_TRIES;
    do
        recipe->quarry = hs_the_lore->threads[below(hs_the_lore->thread_count)];
    while (--tries > 0 && !recipe->quarry.is_new);
    if (is_first_start && one_in(2))
        recipe->quarry = hs_the_lore->threads[0];
    uint32_t visits = (uint32_t)HS_MIN(is_first_start ? recipe->quarry.usual_visits : recipe->quarry.visits,
                                       QUARRY_VISITS_MAX);
    uint64_t reach = is_first_start ? HS_MIN(visits, power_between(QUARRY_REACH_MIN, 2 * visits)) : visits;
    recipe->quarry.visits = visits - (uint32_t)below(reach);
    recipe->quarry.long_timeouts = 0;
}

/* Stalls a thread soon after a long timeout, while another that is due a little later catches up. False if
 * no thread has had one. */
static bool add_late_waker(hs_recipe *recipe) {
    uint64_t count = 0;
    for (size_t i = 0; i < hs_the_lore->thread_count; i++)
        if (hs_the_lore->threads[i].long_timeouts > 0 && one_in(++count))
            recipe->quarry = hs_the_lore->threads[i];
    if (count == 0)
        return false;
    recipe->quarry.long_timeouts = 1 + (uint32_t)below(recipe->quarry.long_timeouts);
    recipe->quarry.visits = 1 + (uint32_t)below(power_between(1, LATE_VISITS_MAX));
    recipe->stall_ns = (uint32_t)(one_in(2) ? HS_EARLY_NS_MAX : power_between(HS_NS_PER_MS, HS_EARLY_NS_MAX));
    return true;
}

static bool is_large(void) {
    return hs_the_lore->site_count > LARGE_SITES_MIN && hs_the_lore->thread_count > 0;
}

static void add_walk(hs_recipe *recipe) {
    if (is_large() && is_later_start() && !one_in(3)) {
        recipe->walk_new_only = true;
        recipe->walk_gap = power_between(2, NEW_WALK_GAP_MAX);
        return;
    }
    uint64_t sites = hs_lore_visitors(), visits = sites > 0 ? hs_lore_visits() : UNKNOWN_VISITS;
    recipe->walk_by_site = sites > 0 && one_in(2);
    uint64_t chances = recipe->walk_by_site ? sites : visits;
    recipe->walk_gap = power_between(HS_MAX(2, chances / WALK_SWITCHES_MAX), chances / 2);
}

/* Dense enough to make all its switches in a part of the trial. */
static void add_burst(hs_recipe *recipe, uint64_t switches) {
    uint64_t visits = hs_lore_visits() ?: UNKNOWN_VISITS;
    recipe->choices_max = (uint32_t)switches;
    recipe->walk_delay_ticks = below(hs_the_lore->ticks + 1);
    recipe->walk_gap = power_between(2, visits / (2 * switches));
}

/* Others may spin meanwhile, which burns real time, so without timers it is in proportion to the program. */
static uint32_t draw_stall(void) {
    uint64_t useful_ns = hs_the_lore->has_short_waits ? HS_EARLY_NS_MAX
                                                      : 2 * hs_the_lore->slices * HS_SLICE_TICKS * HS_TICK_NS;
    if (useful_ns < 4 * STALL_NS_MIN)
        return 0;
    useful_ns = HS_MIN(useful_ns, HS_EARLY_NS_MAX);
    return (uint32_t)power_between(is_large() && one_in(2) ? useful_ns / 4 : STALL_NS_MIN, useful_ns);
}

static void draw_manners(hs_recipe *recipe) {
    bool stalls = recipe->quarry.visits > 0 ? !one_in(8) : one_in(3) != is_large();
    recipe->stall_ns = stalls ? draw_stall() : 0;
    static const hs_pick_order orders[] = {
        HS_PICK_LONGEST_WAITING, HS_PICK_LONGEST_WAITING, HS_PICK_AT_RANDOM,   HS_PICK_AT_RANDOM,
        HS_PICK_BY_PRIORITY,     HS_PICK_BY_PRIORITY,     HS_PICK_BY_PRIORITY, HS_PICK_NEWEST,
    };
    recipe->order = (uint8_t)orders[below(HS_COUNT(orders))];
    recipe->eager = one_in(2);
    static const uint8_t timer_counts[] = {0, 0, 1, 1, 1, 2, 4, 8};
    recipe->early_timers = timer_counts[below(HS_COUNT(timer_counts))];
    recipe->release_order = one_in(2)   ? HS_PICK_LONGEST_WAITING
                            : one_in(3) ? HS_PICK_AT_RANDOM
                                        : HS_PICK_NEWEST;
    recipe->short_read_odds = one_in(2) ? (uint16_t)power_between(2, 64) : 0;
}

static hs_recipe recall(uint64_t age) {
    const hs_recipe *kept = &hs_the_lore->recipes[(hs_the_lore->recipe_count - 1 - age) % HS_RECIPES_MAX];
    hs_script_load(kept->opening, HS_MIN(kept->opening_count, HS_OPENING_MAX));
    return *kept;
}

/* A recipe takes the same course up to the new trap. The later a feature first showed,
 * the rarer it is, so newer recipes are preferred. */
static hs_recipe extend_old_recipe(void) {
    uint64_t reach = power_between(2, HS_RECIPES_MAX);
    hs_recipe recipe = recall(below(HS_MIN(hs_the_lore->recipe_count, reach)));
    if (recipe.opening_count > 0)
        recipe.seed = hs_rng_next(&rng);
    do {
        hs_trap lead = recipe.leads[below(HS_LEADS_MAX)];
        if (lead.visit > 0 && !one_in(3))
            add_trap(&recipe, lead);
        else
            add_known_traps(&recipe, 1);
    } while (one_in(3));
    return recipe;
}

static void draw_afresh(hs_recipe *recipe, bool learns) {
    static const size_t trap_counts[] = {1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5};
    hs_recipe late = *recipe;
    if (is_large() && add_late_waker(&late) && one_in(3)) {
        *recipe = late;
        return;
    }
    if (is_large() && one_in(4))
        add_quarry(recipe);
    else if (hs_the_lore->site_count > 0 && !one_in(learns || is_large() ? 2 : 4))
        add_known_traps(recipe, trap_counts[below(HS_COUNT(trap_counts))]);
    else
        add_walk(recipe);
    draw_manners(recipe);
}

hs_recipe hs_recipe_draw(const hs_trial_request *request) {
    hs_recipe recipe = begin(request->seed);
    bool learns = request->flags & HS_TRIAL_LEARN;
    /* Lessons come one after another, so between them they follow each of these. */
    if (learns && hs_the_lore->unstudied_count > 0)
        return recall(request->index % hs_the_lore->unstudied_count);
    if (hs_the_lore->recipe_count > 0 && one_in(request->index < SHALLOW_TRIALS ? 6 : is_large() ? 3 : 2))
        return extend_old_recipe();

    draw_afresh(&recipe, learns);
    return recipe;
}

hs_recipe hs_recipe_near(uint64_t seed) {
    hs_recipe recipe = begin(seed);
    draw_afresh(&recipe, false);
    return recipe;
}

hs_recipe hs_recipe_for_cluster(uint64_t seed) {
    hs_recipe recipe = begin(seed);
    recipe.choices_max = one_in(2) ? CLUSTER_CHOICES_MAX : 0;
    recipe.walk_gap = power_between(CLUSTER_GAP_MIN, CLUSTER_GAP_MAX);
    return recipe;
}

/* The last choices are nearest to the failure. */
static hs_script_line draw_line(const hs_trial_request *request) {
    size_t count = request->choice_count, reach = one_in(2) ? count : power_between(1, count);
    return hs_script_decode(&request->choices[count - 1 - below(reach)]);
}

/* Answers and faults are all kept, and of the others, so many in four. Returns the count. */
static size_t keep_some_choices(const hs_trial_request *request, uint64_t odds) {
    HS_AUTO_ARRAY hs_choice *kept = NULL;
    for (size_t i = 0; i < request->choice_count; i++)
        if (below(4) < odds || hs_script_decode(&request->choices[i]).action >= HS_ACTION_ANSWER)
            arrput(kept, request->choices[i]);
    hs_script_load(kept, arrlenu(kept));
    return arrlenu(kept);
}

/* Most of a long walk only stirs the program on its way to the few switches that matter. */
static hs_recipe start_over(hs_recipe recipe, const hs_trial_request *request) {
    size_t kept = keep_some_choices(request, 0);
    recipe.choices_max /= 2;
    if (one_in(2)) {
        draw_afresh(&recipe, false);
        return recipe;
    }
    add_burst(&recipe, power_between(BURST_CHOICES_MIN, recipe.choices_max));
    recipe.choices_max += (uint32_t)kept;
    draw_manners(&recipe);
    return recipe;
}

/* Sets traps where the longer schedule was preempted, for any thread, and otherwise does what is usual. */
hs_recipe hs_recipe_shorter(const hs_trial_request *request) {
    hs_recipe recipe = begin(request->index);
    recipe.choices_max = (uint32_t)request->choice_count - 1;
    if (request->choice_count > HS_OPENING_MAX && !one_in(4))
        return start_over(recipe, request);
    (void)keep_some_choices(request, one_in(2) ? 0 : 1 + below(3));
    for (uint64_t count = 1 + below(HS_MIN(recipe.choices_max, 3)); count > 0; count--) {
        hs_script_line line = draw_line(request);
        for (int tries = 0; tries < 16 && line.at.place != HS_PLACE_BEFORE; tries++)
            line = draw_line(request);
        if (line.at.place != HS_PLACE_BEFORE || one_in(request->choice_count > HS_TRAPS_MAX ? 2 : 4)) {
            add_known_traps(&recipe, 1);
            continue;
        }
        uint64_t visit = one_in(4) ? 1 + below(line.at.visit) : line.at.visit;
        add_trap(&recipe, (hs_trap){line.at.site_id, (uint32_t)visit, draw_victim(3)});
        hs_sites_watch(line.at.site_id);
    }
    if (one_in(4))
        draw_manners(&recipe);
    if (one_in(3))
        recipe.stall_ns = draw_stall();
    if (one_in(2))
        recipe.favourite_id = draw_line(request).operand;
    for (size_t i = 0; i < request->choice_count; i++)
        if (hs_script_decode(&request->choices[i]).action == HS_ACTION_TIMER && recipe.early_timers < 4)
            recipe.early_timers += one_in(2);
    return recipe;
}
