/* SPDX-License-Identifier: Apache-2.0 */
/* A path on which a property never holds stays among the states where it is false. So each property gets a
 * search of those states alone, and fails if that meets a dead end or a cycle. Where paths join, what held
 * before does not matter, since no path through a state where it holds is ever followed. */
#include "backends/sim/check/eventually.h"

#include "backends/search/table.h"
#include "backends/sim/check/lasso.h"
#include "backends/sim/check/step.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    SHORTEST_LASSO_EDGES = 100 * 1000 * 1000
};

typedef struct pursuit {
    hs_worker *worker;
    hs_checker *checker;
    size_t property;
    hs_table nodes; /* by fingerprint */
    hs_table_entry node_of_zero;
    hs_graph graph;
    void **waiting; /* an array with the state of each node, until it is expanded */
    void *next;     /* where a successor is made */
    uint32_t dead_end;
    const char *cut_by;
} pursuit;

static hs_table_entry *entry_of(pursuit *self, const void *state) {
    uint64_t print = hs_worker_print(self->worker, state);
    bool is_new;
    return print ? hs_table_put(&self->nodes, print, &is_new) : &self->node_of_zero;
}

static bool holds(const pursuit *self, const void *state) {
    return self->checker->model.properties[self->property].holds(state);
}

static void drop(const pursuit *self, void *state) {
    hs_state_release(self->checker, state);
    free(state);
}

/* The table and the search for a lasso take their memory all at once. */
static bool can_add_node(pursuit *self, uint64_t depth) {
    const hs_check_options *options = &self->checker->options;
    size_t count = arrlenu(self->waiting);
    bool will_grow = (self->nodes.count + 1) * 2 >= self->nodes.size;
    if (depth > options->max_depth)
        self->cut_by = "depth";
    else if (count > HS_MIN(options->max_states, UINT32_MAX - 1))
        self->cut_by = "states";
    else if (will_grow &&
             !hs_checker_can_afford(self->checker, 4 * self->nodes.size * sizeof(hs_table_entry)))
        hs_checker_stop(self->checker, "memory");
    else
        return true;
    return false;
}

/* Takes the state in next. Returns its node, or 0 if it gets none. */
static uint32_t reach(pursuit *self, hs_link link, uint32_t depth) {
    hs_table_entry *entry = holds(self, self->next) ? NULL : entry_of(self, self->next);
    if (!entry || entry->value || !can_add_node(self, depth)) {
        hs_state_release(self->checker, self->next);
        return entry ? (uint32_t)entry->value : 0;
    }
    entry->value = arrlenu(self->waiting);
    self->checker->links[entry->value] = link;
    arrput(self->graph.depths, depth);
    arrput(self->waiting, self->next);
    self->next = hs_checker_new_states(self->checker, 1);
    return (uint32_t)entry->value;
}

static void expand(pursuit *self, uint32_t node) {
    hs_worker *worker = self->worker;
    void *state = HS_TAKE(self->waiting[node]);
    bool moves = false;
    hs_worker_note(worker, hs_link_at(node));
    for (size_t place = 0, count = hs_worker_list(worker, state);
         place < count && !hs_checker_has_stopped(self->checker); place++) {
        hs_worker_note(worker, hs_link_step(node, place));
        hs_step step = hs_state_step(self->checker, self->next, state, worker->enabled.items[place]);
        moves |= step != HS_STEP_REFUSED;
        uint32_t target =
            step == HS_STEP_TAKEN ? reach(self, hs_link_step(node, place), self->graph.depths[node] + 1) : 0;
        if (target)
            arrput(self->graph.targets, target);
    }
    arrput(self->graph.ends, arrlenu(self->graph.targets));
    if (!moves && !hs_checker_has_stopped(self->checker))
        self->dead_end = node;
    drop(self, state);
}

/* Any lasso that is shorter than the path to the first dead end has been seen whole by then. */
static void build_graph(pursuit *self) {
    arrput(self->waiting, NULL);
    arrput(self->graph.depths, 0);
    arrput(self->graph.ends, 0);
    for (size_t index = 0;
         index < self->checker->model.initial_count && !hs_checker_has_stopped(self->checker); index++) {
        hs_worker_note(self->worker, hs_link_step(0, index));
        hs_state_init(self->checker, self->next, index);
        (void)reach(self, hs_link_step(0, index), 0);
    }
    for (uint32_t node = 1; node < arrlenu(self->waiting) && !self->dead_end &&
                            !hs_checker_has_stopped(self->checker) && !hs_text_is(self->cut_by, "states");
         node++)
        expand(self, node);
    for (size_t node = arrlenu(self->graph.ends); node < arrlenu(self->waiting); node++) {
        hs_worker_note(self->worker, hs_link_at(node));
        drop(self, self->waiting[node]);
    }
    hs_worker_note(self->worker, 0);
    arrfree(self->waiting);
}

/* Replaces *state by its successor at a place, if it has one there and that is of the node; any will do for
 * 0. */
static bool advance(pursuit *self, void **state, size_t place, uint32_t node) {
    if (hs_state_step(self->checker, self->next, *state, self->worker->enabled.items[place]) != HS_STEP_TAKEN)
        return false;
    bool fits = node == 0 || entry_of(self, self->next)->value == node;
    void *old = fits ? *state : self->next;
    if (fits)
        *state = self->next;
    hs_state_release(self->checker, old);
    self->next = old;
    return fits;
}

static bool go_round(pursuit *self, const uint32_t *cycle, void **state, uint32_t **places) {
    for (size_t i = 1; i <= arrlenu(cycle); i++) {
        hs_worker_note(self->worker, hs_link_at(cycle[i - 1]));
        size_t count = hs_worker_list(self->worker, *state), place = 0;
        while (place < count && !advance(self, state, place, cycle[i % arrlenu(cycle)]))
            place++;
        if (place == count)
            return false;
        arrput(*places, (uint32_t)place);
    }
    return true;
}

/* Under symmetry one round may end at a mirror image of its start, so it takes rounds until a state repeats.
 */
static uint32_t *unroll(pursuit *self, const uint32_t *cycle) {
    const hs_checker *checker = self->checker;
    uint32_t *places = hs_checker_path(checker, hs_link_at(cycle[0]));
    void *state = hs_checker_new_states(checker, 1);
    hs_worker_note(self->worker, hs_link_at(cycle[0]));
    hs_state_init(checker, state, places[0]);
    for (size_t i = 1; i < arrlenu(places) && places[i] < hs_worker_list(self->worker, state); i++)
        (void)advance(self, &state, places[i], 0);

    HS_CLEANUP(hs_table_done) hs_table starts = {0};
    for (bool is_new = true; is_new && arrlenu(places) <= HS_PATH_STEPS_MAX;) {
        (void)hs_table_put(&starts, hs_table_key(hs_state_hash(checker, state)), &is_new);
        is_new = is_new && go_round(self, cycle, &state, &places);
    }
    drop(self, state);
    hs_worker_note(self->worker, 0);
    return places;
}

static uint32_t *find_cycle(const pursuit *self) {
    if (hs_checker_can_afford(self->checker, arrlenu(self->graph.ends) * HS_LASSO_BYTES_A_NODE))
        return hs_lasso_find(&self->graph, SHORTEST_LASSO_EDGES);
    hs_checker_stop(self->checker, "memory");
    return NULL;
}

static void conclude(pursuit *self) {
    hs_checker *checker = self->checker;
    const uint32_t *depths = self->graph.depths;
    HS_AUTO_ARRAY uint32_t *cycle = find_cycle(self);
    if (cycle && (!self->dead_end || depths[cycle[0]] + arrlenu(cycle) < depths[self->dead_end]))
        hs_checker_witness(checker, self->property, unroll(self, cycle), true);
    else if (self->dead_end)
        hs_checker_witness(checker, self->property, hs_checker_path(checker, hs_link_at(self->dead_end)),
                           false);
    else if (!self->cut_by && !hs_checker_has_stopped(checker))
        checker->proved |= UINT64_C(1) << self->property;
}

void hs_eventually_judge(hs_worker *worker) {
    hs_checker *checker = worker->checker;
    const char *cut_by = NULL;
    for (uint64_t left = checker->eventually; left && !hs_checker_has_stopped(checker); left &= left - 1) {
        pursuit self = {
            .worker = worker,
            .checker = checker,
            .property = (size_t)__builtin_ctzll(left),
            .next = hs_checker_new_states(checker, 1),
        };
        build_graph(&self);
        conclude(&self);
        cut_by = cut_by ?: self.cut_by;
        hs_table_done(&self.nodes);
        arrfree(self.graph.depths);
        arrfree(self.graph.ends);
        arrfree(self.graph.targets);
        free(self.next);
        if (checker->has_failed && !checker->options.keep_going)
            return;
    }
    if (cut_by)
        hs_checker_stop(checker, cut_by);
}
