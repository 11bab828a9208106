/* SPDX-License-Identifier: Apache-2.0 */
/* A lane is a run of items that cannot overtake each other: one sender's on an ordered stream, and each item
 * by itself on an unordered one. A batch is a prefix of each lane, and an order is a merge of the lanes. */
#include "backends/sim/scenario/release.h"

#include <stdio.h>

#include "backends/sim/scenario/items.h"
#include "backends/sim/scenario/story.h"
#include "protocol/base/containers.h"

static bool is_lane_head(const hs_pipe *pipe, const hs_parcel *parcels, size_t index) {
    for (size_t i = index; pipe->ordering == HS_ORDERED && i-- > 0;)
        if (parcels[i].sender == parcels[index].sender)
            return false;
    return true;
}

static size_t count_lanes(const hs_pipe *pipe, const hs_parcel *parcels, size_t count) {
    size_t lanes = 0;
    for (size_t i = 0; i < count; i++)
        lanes += is_lane_head(pipe, parcels, i);
    return lanes;
}

/* Moves the head of any lane to the front. False if there was only one. */
static bool bring_forward(hs_stage *stage, uint64_t id, const hs_pipe *pipe, hs_parcel *parcels,
                          size_t count) {
    size_t lanes = count_lanes(pipe, parcels, count), lane = hs_stage_decide(stage, id, lanes), at = 0;
    while (!is_lane_head(pipe, parcels, at) || lane-- > 0)
        at++;
    hs_parcel head = parcels[at];
    memmove(parcels + 1, parcels, at * sizeof *parcels);
    parcels[0] = head;
    return lanes > 1;
}

void hs_release_copy(hs_stage *stage, const hs_pipe *pipe, hs_feed *feed) {
    HS_CLEAR(feed->items);
    HS_FOREACH(parcel, feed->released)
        HS_APPEND(feed->items, stage->bytes + parcel->at, pipe->type.size);
}

void hs_release_shuffle(hs_stage *stage, const hs_pipe *pipe, hs_feed *feed) {
    size_t count = arrlenu(feed->released);
    bool is_open = true;
    for (size_t i = 0; i + 1 < count; i++) {
        uint64_t id = hs_stage_question(stage); /* even if it is not put, since later ids count it */
        is_open = is_open && bring_forward(stage, id, pipe, feed->released + i, count - i);
    }
    hs_release_copy(stage, pipe, feed);
}

typedef struct batching {
    size_t lanes_left; /* in all of the tick's inputs */
    bool has_released;
} batching;

/* How many of a lane's items are released. The last lane cannot hold back all, if every other one did. */
static size_t cut_lane(hs_stage *stage, batching *self, uint64_t id, size_t length) {
    bool must_release = --self->lanes_left == 0 && !self->has_released;
    size_t released = length - hs_stage_decide(stage, id, length + !must_release);
    self->has_released |= released > 0;
    return released;
}

/* Sets a flag in the stage's scratch for each item of the lane that is released. */
static void mark_lane(hs_stage *stage, batching *self, uint64_t id, const hs_pipe *pipe,
                      const hs_parcel *waiting, size_t head) {
    if (pipe->ordering == HS_UNORDERED) {
        stage->scratch[head] = cut_lane(stage, self, hs_fold(id, head), 1) > 0;
        return;
    }
    const hs_role *sender = waiting[head].sender;
    size_t length = 0;
    for (size_t i = head; i < arrlenu(waiting); i++)
        length += waiting[i].sender == sender;
    size_t left = cut_lane(stage, self, hs_fold(id, sender ? sender->id : 0), length);
    for (size_t i = head; i < arrlenu(waiting); i++) {
        if (waiting[i].sender == sender) {
            stage->scratch[i] = left > 0;
            left -= left > 0;
        }
    }
}

static void release_batch(hs_stage *stage, batching *self, uint64_t id, const hs_pipe *pipe, hs_feed *feed) {
    hs_parcel *waiting = feed->inbox.waiting;
    size_t count = arrlenu(waiting), kept = 0;
    arrsetlen(stage->scratch, count);
    for (size_t i = 0; i < count; i++)
        if (is_lane_head(pipe, waiting, i))
            mark_lane(stage, self, id, pipe, waiting, i);
    for (size_t i = 0; i < count; i++) {
        if (stage->scratch[i])
            arrput(feed->released, waiting[i]);
        else
            waiting[kept++] = waiting[i];
    }
    arrsetlen(feed->inbox.waiting, kept);
}

static void release_one(hs_stage *stage, uint64_t id, const hs_pipe *pipe, hs_feed *feed) {
    (void)bring_forward(stage, id, pipe, feed->inbox.waiting, arrlenu(feed->inbox.waiting));
    arrput(feed->released, feed->inbox.waiting[0]);
    arrdel(feed->inbox.waiting, 0);
}

static void tell_items(hs_stage *stage, const hs_input *input, const hs_feed *feed) {
    size_t count = arrlenu(feed->released), held = arrlenu(feed->inbox.waiting);
    hs_wording items = hs_items_word(stage, &input->pipe->type, feed->items, count);
    char rest[48] = "";
    if (held > 0)
        snprintf(rest, sizeof rest, ", and %zu %s", held, held == 1 ? "waits" : "wait");
    hs_story_decision(stage, input->site, input->why, count > 0 ? "items" : "no_items", "takes %s from %s%s",
                      items.text, input->pipe->name, rest);
}

static void tell_snapshot(hs_stage *stage, const hs_input *input, const uint32_t *versions, size_t version,
                          bool is_new) {
    const hs_cell *cell = input->cell;
    hs_wording seen = hs_items_word(stage, &cell->type, stage->bytes + versions[version], 1);
    hs_wording newest = hs_items_word(stage, &cell->type, stage->bytes + arrlast(versions), 1);
    bool is_stale = version + 1 < arrlenu(versions);
    hs_story_decision(stage, input->site, input->why, is_new ? "new_snapshot" : "same_snapshot",
                      "sees %s snapshot of %s%s: %s%s%s", is_new ? "a new" : "the same", cell->name,
                      is_new ? "" : " again", seen.text, is_stale ? ", which is stale; the newest is " : "",
                      is_stale ? newest.text : "");
}

static void release_snapshot(hs_stage *stage, uint64_t id, const hs_input *input, hs_feed *feed) {
    const uint32_t *versions = *hs_release_versions(input->cell, stage->running);
    size_t before = feed->version;
    feed->version = arrlenu(versions) - 1 - hs_stage_decide(stage, id, arrlenu(versions) - before);
    if (stage->explains)
        tell_snapshot(stage, input, versions, feed->version,
                      feed->version > before || stage->running->runs == 1);
}

void hs_release_tick(hs_stage *stage) {
    hs_role *role = stage->running;
    const hs_handler *handler = role->handler;
    batching self = {0};
    HS_FOREACH(input, handler->inputs) {
        const hs_parcel *waiting = role->feeds[(*input)->index].inbox.waiting;
        self.lanes_left += count_lanes((*input)->pipe, waiting, arrlenu(waiting));
    }
    for (size_t i = 0; i < arrlenu(handler->inputs); i++) {
        const hs_input *input = handler->inputs[i];
        hs_feed *feed = &role->feeds[i];
        uint64_t id = hs_fold(hs_fold(role->id, input->id), role->runs);
        if (input->cell) {
            release_snapshot(stage, id, input, feed);
            continue;
        }
        HS_CLEAR(feed->released);
        feed->is_shuffled = false;
        if (handler->on_item)
            release_one(stage, id, input->pipe, feed);
        else
            release_batch(stage, &self, id, input->pipe, feed);
        hs_release_copy(stage, input->pipe, feed);
        if (stage->explains)
            tell_items(stage, input, feed);
    }
}
