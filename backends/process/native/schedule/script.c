/* SPDX-License-Identifier: Apache-2.0 */
/* A choice's id is its site, and its args are the thread, then visit, place and action, then operand. */
#include "backends/process/native/schedule/script.h"

#include "backends/search/channel.h"
#include "protocol/base/containers.h"

enum {
    FIELD_BITS = 4,
    FIELD_MASK = (1 << FIELD_BITS) - 1
};

static hs_script_line *lines; /* sorted */

hs_choice hs_script_encode(const hs_position *at, hs_action action, uint64_t operand) {
    return (hs_choice){
        .class = action == HS_ACTION_SHORT_READ || action == HS_ACTION_FAULT ? HS_CHOICE_FAULT
                                                                             : HS_CHOICE_SCHEDULE,
        .id = at->site_id,
        .args = {at->thread_id, (at->visit << FIELD_BITS | at->place) << FIELD_BITS | action, operand},
    };
}

hs_script_line hs_script_decode(const hs_choice *choice) {
    uint64_t packed = choice->args[1];
    return (hs_script_line){
        .at = {.thread_id = choice->args[0],
               .place = (hs_place)(packed >> FIELD_BITS & FIELD_MASK),
               .site_id = choice->id,
               .visit = packed >> 2 * FIELD_BITS},
        .action = (hs_action)(packed & FIELD_MASK),
        .operand = choice->args[2],
    };
}

static int order(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_places(const hs_position *a, const hs_position *b) {
    return order(a->site_id, b->site_id) ?: order(a->thread_id, b->thread_id) ?: order(a->place, b->place);
}

static int compare_lines(const void *left, const void *right) {
    const hs_script_line *a = left, *b = right;
    return compare_places(&a->at, &b->at) ?: order(a->at.visit, b->at.visit) ?: order(a->action, b->action) ?: order(a->operand, b->operand);
}

void hs_script_load(const hs_choice *choices, size_t count) {
    HS_CLEAR(lines);
    for (size_t i = 0; i < count; i++) {
        arrput(lines, hs_script_decode(&choices[i]));
        if (lines[i].at.place == HS_PLACE_BEFORE)
            hs_sites_watch(lines[i].at.site_id);
    }
    if (count > 1)
        qsort(lines, count, sizeof *lines, compare_lines);
}

static const hs_script_line *first_from(const hs_position *at) {
    const hs_script_line wanted = {.at = *at};
    size_t index = HS_FIRST_INDEX(i, arrlenu(lines), compare_lines(&lines[i], &wanted) >= 0);
    return index < arrlenu(lines) && compare_places(&lines[index].at, at) == 0 ? &lines[index] : NULL;
}

hs_action hs_script_find(const hs_position *at, uint64_t *ret_operand) {
    const hs_script_line *found = first_from(at);
    if (!found || found->at.visit != at->visit)
        return HS_ACTION_DEFAULT;
    *ret_operand = found->operand;
    return found->action;
}

uint64_t hs_script_next_visit(const hs_position *at) {
    const hs_script_line *found = first_from(at);
    return found ? found->at.visit : HS_NEVER;
}

const hs_script_line *hs_script_lines(size_t *ret_count) {
    *ret_count = arrlenu(lines);
    return lines;
}

void hs_script_record(hs_choice choice) {
    *HS_VECTOR_PUSH(HS_WORLD, &hs_the_world->schedule->choices) = choice;

    /* For the coordinator, should this trial never end. */
    hs_trail *trail = hs_the_options.trail;
    size_t words = sizeof choice / sizeof trail->ids[0];
    if (trail->length + words <= HS_COUNT(trail->ids)) {
        memcpy((void *)&trail->ids[trail->length], &choice, sizeof choice);
        trail->length += words;
    }
}
