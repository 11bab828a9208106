/* SPDX-License-Identifier: Apache-2.0 */
/* Follows the script, or else the draw, and records what departs from the default. */
#include "backends/process/native/schedule/choose.h"

#include "backends/process/native/schedule/script.h"
#include "backends/process/native/schedule/strategy.h"
#include "backends/process/native/story/story.h"

size_t hs_choose_read_size(hs_call *call, size_t available) {
    if (!hs_the_world->racing)
        return available;
    hs_position at = hs_runner_in_call(call->thread->runner, HS_PLACE_READ);
    uint64_t size = available;
    bool scripted = hs_script_find(&at, &size) == HS_ACTION_SHORT_READ;
    if (!scripted)
        size = hs_strategy_is_active() ? hs_strategy_read_size(available) : available;
    if (size == 0 || size >= available)
        return available;
    hs_script_record(hs_script_encode(&at, HS_ACTION_SHORT_READ, size));
    hs_the_world->schedule->scripted_count += scripted;
    hs_the_world->schedule->hash =
        hs_fold(hs_the_world->schedule->hash, hs_fold(hs_fold(at.thread_id, at.visit), size));
    hs_story_short_read(call->thread, size, available);
    return size;
}

uint64_t hs_choose_for_guest(const hs_guest_choice *choice, uint64_t drawn) {
    if (!hs_the_world->racing)
        return 0;
    hs_position at = {choice->key, HS_PLACE_REQUEST, choice->id, choice->visit};
    uint64_t answer = 0;
    bool scripted = hs_script_find(&at, &answer) == HS_ACTION_ANSWER;
    if (!scripted)
        answer = drawn;
    if (answer == 0 || answer >= choice->count)
        return 0;
    hs_choice made = hs_script_encode(&at, HS_ACTION_ANSWER, answer);
    made.class = choice->is_fault ? HS_CHOICE_FAULT : HS_CHOICE_OPERATION;
    hs_script_record(made);
    ++*(scripted ? &hs_the_world->schedule->scripted_count : &hs_the_world->schedule->drawn_answers);
    hs_the_world->schedule->hash = hs_fold(
        hs_fold(hs_fold(hs_fold(hs_the_world->schedule->hash, at.site_id), at.thread_id), at.visit), answer);
    return answer;
}

bool hs_choose_fault(const hs_position *at, bool is_drawn, uint64_t *amount) {
    bool scripted = hs_script_find(at, amount) == HS_ACTION_FAULT;
    if (!scripted && !is_drawn)
        return false;
    hs_choice made = hs_script_encode(at, HS_ACTION_FAULT, *amount);
    hs_script_record(made);
    ++*(scripted ? &hs_the_world->schedule->scripted_count : &hs_the_world->schedule->drawn_answers);
    hs_the_world->schedule->hash =
        hs_fold(hs_fold(hs_fold(hs_the_world->schedule->hash, made.id), made.args[1]), *amount);
    return true;
}
