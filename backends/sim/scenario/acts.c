/* SPDX-License-Identifier: Apache-2.0 */
/* Sending, choosing, asserting, and reading what a tick was given. */
#include "backends/sim/scenario/acts.h"

#include <stdarg.h>
#include <stdio.h>

#include "backends/sim/scenario/flow.h"
#include "backends/sim/scenario/graph.h"
#include "backends/sim/scenario/items.h"
#include "backends/sim/scenario/release.h"
#include "backends/sim/scenario/story.h"
#include "protocol/base/containers.h"

enum {
    ANYONE = HS_CALLER_TEST | HS_CALLER_HANDLER
};

/* Returns a copy in the stage's scratch. */
static const void *shuffle(hs_stage *stage, const void *items, size_t size, size_t count) {
    HS_CLEAR(stage->scratch);
    HS_APPEND(stage->scratch, items, size * count);
    uint8_t *copy = stage->scratch;
    for (size_t i = 0; i + 1 < count; i++) {
        size_t other = i + hs_stage_decide(stage, hs_stage_question(stage), count - i);
        for (size_t byte = 0; byte < size; byte++) {
            uint8_t first = copy[i * size + byte];
            copy[i * size + byte] = copy[other * size + byte];
            copy[other * size + byte] = first;
        }
    }
    return copy;
}

static void tell_put(hs_stage *stage, hs_site site, const hs_pipe *pipe, int member, const void *items,
                     size_t count) {
    char address[32] = "";
    if (member == HS_EVERY_MEMBER)
        snprintf(address, sizeof address, " to every member");
    else if (member != HS_UNADDRESSED)
        snprintf(address, sizeof address, " to member %d", member);
    hs_story_tell(stage, site, "sends %s on %s%s", hs_items_word(stage, &pipe->type, items, count).text,
                  pipe->name, address);
}

static void put(hs_scene *scene, hs_site site, hs_stream stream, const void *items, size_t size, size_t count,
                bool unordered) {
    hs_stage *stage = hs_stage_enter(scene, site, ANYONE);
    hs_pipe *pipe = hs_graph_pipe(stage, site, stream);
    hs_item_check_size(stage, site, pipe->name, &pipe->type, size);
    hs_items_check(stage, site, pipe->name, items, count);
    if (count == 0)
        return;
    if (pipe->ordering == HS_ORDERED)
        hs_flow_check_order(stage, site, "send on an ordered stream");
    if (pipe->ordering == HS_ORDERED && unordered)
        items = shuffle(stage, items, size, count);
    if (stage->explains)
        tell_put(stage, site, pipe, stream.member, items, count);
    for (size_t i = 0; i < count; i++)
        hs_flow_send(stage, site, pipe, stream.member, (const uint8_t *)items + i * size);
    stage->has_sent_since |= !stage->running && stage->drained_at.file;
}

static int any(hs_scene *scene, hs_site site, int count, const char *why) {
    hs_stage *stage = hs_stage_enter(scene, site, ANYONE);
    (void)hs_graph_why(stage, site, why);
    if (count < 1)
        hs_stage_refuse(stage, site, "hs_any needs a count of at least 1, not %d", count);
    int number = (int)hs_stage_decide(stage, hs_stage_question(stage), (size_t)count);
    if (stage->explains)
        hs_story_decision(stage, site, why, "number", "picks %d from 0 to %d", number, count - 1);
    return number;
}

HS_NORETURN HS_PRINTF(3, 4) static void fail(hs_scene *scene, hs_site site, const char *format, ...) {
    hs_stage *stage = hs_stage_enter(scene, site, ANYONE);
    char reason[HS_STAGE_TEXT_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    hs_story_fail(stage, site, "", "%s", reason);
}

HS_NORETURN HS_PRINTF(3, 4) static void discard(hs_scene *scene, hs_site site, const char *format, ...) {
    hs_stage *stage = hs_stage_enter(scene, site, ANYONE);
    va_list args;
    va_start(args, format);
    vsnprintf(stage->message, sizeof stage->message, format, args);
    va_end(args);
    stage->ended_at = site;
    hs_stage_end(stage, HS_ENDING_DISCARD);
}

static hs_feed *find_feed(hs_stage *stage, hs_site site, const hs_pipe *pipe, const hs_cell *cell) {
    const hs_handler *handler = stage->running->handler;
    for (size_t i = 0; handler->on_tick && i < arrlenu(handler->inputs); i++)
        if (handler->inputs[i]->pipe == pipe && handler->inputs[i]->cell == cell)
            return &stage->running->feeds[i];
    hs_stage_refuse(stage, site, "%s does not take %s; that needs hs_on_tick and %s", handler->name,
                    pipe ? pipe->name : cell->name, pipe ? "hs_takes_batch" : "hs_takes_snapshot");
}

static size_t batch(hs_scene *scene, hs_site site, hs_stream stream, void *items, size_t size,
                    bool in_any_order, const char *why) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_HANDLER);
    const hs_pipe *pipe = hs_graph_pipe(stage, site, stream);
    hs_item_check_size(stage, site, pipe->name, &pipe->type, size);
    hs_feed *feed = find_feed(stage, site, pipe, NULL);
    size_t count = arrlenu(feed->released);
    if (in_any_order && !feed->is_shuffled) {
        (void)hs_graph_why(stage, site, why);
        feed->is_shuffled = true;
        hs_release_shuffle(stage, pipe, feed);
        if (stage->explains && count > 1)
            hs_story_decision(stage, site, why, "items", "reads %s in the order %s", pipe->name,
                              hs_items_word(stage, &pipe->type, feed->items, count).text);
    }
    memcpy(items, &feed->items, sizeof feed->items);
    return count;
}

static void read_snapshot(hs_scene *scene, hs_site site, hs_snapshot snapshot, void *item, size_t size) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_HANDLER);
    const hs_cell *cell = hs_graph_cell(stage, site, snapshot);
    hs_item_check_size(stage, site, cell->name, &cell->type, size);
    size_t version = find_feed(stage, site, NULL, cell)->version;
    memcpy(item, stage->bytes + (*hs_release_versions(cell, stage->running))[version], size);
}

static void check_writer(hs_stage *stage, hs_site site, hs_cell *cell) {
    const hs_handler *handler = stage->running->handler;
    if (cell->group != handler->group)
        hs_stage_refuse(stage, site, "%s is on %s, so %s cannot publish it", cell->name, cell->group->name,
                        handler->group->name);
    if (cell->writer && cell->writer != handler)
        hs_stage_refuse(stage, site, "%s and %s both publish %s; only one handler may", cell->writer->name,
                        handler->name, cell->name);
    cell->writer = handler;
    hs_flow_check_order(stage, site, "publish");
}

static void publish(hs_scene *scene, hs_site site, hs_snapshot snapshot, const void *item, size_t size) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_HANDLER);
    hs_cell *cell = hs_graph_cell(stage, site, snapshot);
    hs_item_check_size(stage, site, cell->name, &cell->type, size);
    check_writer(stage, site, cell);
    uint32_t **versions = hs_release_versions(cell, stage->running);
    if (hs_item_compare(stage, &cell->type, item, stage->bytes + arrlast(*versions)) == 0)
        return;
    uint32_t at = hs_item_keep(stage, &cell->type, item);
    arrput(*versions, at);
    if (stage->explains)
        hs_story_tell(stage, site, "publishes %s as %s", hs_items_word(stage, &cell->type, item, 1).text,
                      cell->name);
}

static int member(hs_scene *scene, hs_site site) {
    return hs_stage_enter(scene, site, HS_CALLER_HANDLER)->running->member;
}

static int sender_of(hs_scene *scene, hs_site site, const void *item) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_HANDLER);
    HS_FOREACH(input, stage->running->handler->inputs) {
        const hs_feed *feed = &stage->running->feeds[(*input)->index];
        size_t offset = (uintptr_t)item - (uintptr_t)feed->items;
        if (offset >= arrlenu(feed->items))
            continue;
        const hs_role *sender = feed->released[offset / (*input)->pipe->type.size].sender;
        return sender ? sender->member : 0;
    }
    hs_stage_refuse(stage, site,
                    "hs_sender_of needs a pointer to an item that the handler was given, not a copy");
}

void hs_acts_offer(hs_scene_calls *calls) {
    calls->put = put;
    calls->any = any;
    calls->fail = fail;
    calls->discard = discard;
    calls->batch = batch;
    calls->read_snapshot = read_snapshot;
    calls->publish = publish;
    calls->member = member;
    calls->sender_of = sender_of;
}
