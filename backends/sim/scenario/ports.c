/* SPDX-License-Identifier: Apache-2.0 */
/* Waiting for an item runs only ticks that were needed. Showing that none will come runs them all, which
 * hides every execution in which later input overtakes one. So an assertion does that on a branch that ends
 * there, and after any other call that does it, the test may not go on as if nothing were hidden. */
#include "backends/sim/scenario/ports.h"

#include "backends/sim/scenario/flow.h"
#include "backends/sim/scenario/graph.h"
#include "backends/sim/scenario/items.h"
#include "backends/sim/scenario/story.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

/* One call on an output port. */
typedef struct reception {
    hs_stage *stage;
    hs_site site;
    hs_pipe *pipe;
    int member;
    const char *claim; /* follows the site's text in a failure's identity */
} reception;

static hs_stage *enter(hs_scene *scene, hs_site site) {
    hs_stage *stage = hs_stage_enter(scene, site, HS_CALLER_TEST);
    if (stage->has_sent_since)
        hs_stage_refuse(
            stage, site,
            "the test cannot receive here: %s:%d ran every waiting tick, and it has sent since, so "
            "no execution would mix the new input with the old; use hs_next or hs_collect_n there, "
            "or call hs_quiesce before sending if that is meant",
            stage->drained_at.file, stage->drained_at.line);
    hs_flow_settle(stage);
    return stage;
}

/* A size of 0 is that of a call with no items. */
static reception open_port(hs_scene *scene, hs_site site, hs_stream port, size_t size, const char *claim) {
    hs_stage *stage = enter(scene, site);
    hs_pipe *pipe = hs_graph_pipe(stage, site, port);
    if (pipe->readers)
        hs_stage_refuse(stage, site, "%s is not an output port, since %s reads it", pipe->name,
                        pipe->readers[0]->handler->name);
    if (size > 0)
        hs_item_check_size(stage, site, pipe->name, &pipe->type, size);
    bool is_member = port.member == HS_UNADDRESSED;
    HS_FOREACH(group, stage->groups)
        is_member |= port.member >= 0 && port.member < (*group)->members;
    if (!is_member)
        hs_stage_refuse(stage, site, "no cluster has a member %d", port.member);
    return (reception){stage, site, pipe, port.member, claim};
}

static bool is_wanted(const reception *self, const hs_parcel *parcel) {
    return self->member == HS_UNADDRESSED || parcel->sender->member == self->member;
}

static bool is_open(const reception *self) {
    if (self->member == HS_UNADDRESSED || self->pipe->ordering == HS_UNORDERED)
        return hs_flow_is_open(self->pipe, &self->pipe->port);
    return self->pipe->port.has_several_handlers;
}

static void require_order(const reception *self) {
    if (is_open(self))
        hs_stage_refuse(self->stage, self->site, "%s %s hs_collect_n, hs_collect or an unordered assertion",
                        self->pipe->name,
                        self->pipe->ordering == HS_UNORDERED
                            ? "is unordered, so no item is the next; use"
                            : "has several senders, so no item is the next; use hs_from with a cluster,");
}

/* Removes an element by moving those before it up, so that the rest start one place later. That costs no more
 * than finding it did. */
static void close_up(void *elements, size_t index, size_t size) {
    memmove((uint8_t *)elements + size, elements, index * size);
}

/* The first item that has arrived, or NULL. The pointer lasts until more work runs. */
static const void *take(const reception *self) {
    hs_inbox *port = &self->pipe->port;
    for (size_t i = port->received; i < arrlenu(port->waiting); i++) {
        if (!is_wanted(self, &port->waiting[i]))
            continue;
        const void *item = self->stage->bytes + port->waiting[i].at;
        close_up(port->waiting + port->received, i - port->received, sizeof *port->waiting);
        port->received++;
        hs_stage_beat(self->stage);
        return item;
    }
    return NULL;
}

static hs_wording word(const reception *self, const void *items, size_t count) {
    return hs_items_word(self->stage, &self->pipe->type, items, count);
}

static const void *tell(const reception *self, const void *item) {
    if (item && self->stage->explains)
        hs_story_tell(self->stage, self->site, "receives %s from %s", word(self, item, 1).text,
                      self->pipe->name);
    return item;
}

/* NULL if none can ever come. */
static const void *await(const reception *self) {
    const void *item = take(self);
    while (!item && hs_flow_tick(self->stage))
        item = take(self);
    return tell(self, item);
}

static size_t count_wanted(const reception *self, size_t most) {
    const hs_inbox *port = &self->pipe->port;
    size_t count = 0;
    for (size_t i = port->received; i < arrlenu(port->waiting) && count < most; i++)
        count += is_wanted(self, &port->waiting[i]);
    return count;
}

/* Whether item cannot be received unless first is. */
static bool follows(const reception *self, const hs_parcel *item, const hs_parcel *first) {
    return item == first || (self->pipe->ordering == HS_ORDERED && item->sender == first->sender);
}

/* May move first, with all that follow it, to just before end, if they are no more than spare. Gives how many
 * moved. */
static size_t pass_over(const reception *self, size_t first, size_t end, size_t spare) {
    hs_parcel *waiting = self->pipe->port.waiting;
    size_t lane = 0;
    hs_stage_beat(self->stage);
    for (size_t i = first; i < end && lane <= spare; i++)
        lane += follows(self, &waiting[i], &waiting[first]);
    if (lane > spare || hs_stage_decide(self->stage, hs_stage_question(self->stage), 2) == 0)
        return 0;
    HS_AUTO_ARRAY hs_parcel *kept = NULL;
    HS_AUTO_ARRAY hs_parcel *passed = NULL;
    for (size_t i = first; i < end; i++) {
        hs_parcel **to = follows(self, &waiting[i], &waiting[first]) ? &passed : &kept;
        arrput(*to, waiting[i]);
    }
    HS_APPEND(kept, passed, arrlenu(passed));
    for (size_t i = 0; i < arrlenu(kept); i++)
        waiting[first + i] = kept[i];
    return lane;
}

/* Waits for count items. If more come and their order is open, any of them may be the ones in front. */
static void line_up(const reception *self, size_t count) {
    while (count_wanted(self, count) < count && hs_flow_tick(self->stage))
        continue;
    if (!is_open(self))
        return;
    size_t arrived = count_wanted(self, SIZE_MAX);
    if (arrived <= count)
        return;
    size_t spare = arrived - count, end = arrlenu(self->pipe->port.waiting);
    for (size_t at = self->pipe->port.received; count > 0 && spare > 0;) {
        bool wanted = is_wanted(self, &self->pipe->port.waiting[at]);
        size_t moved = wanted ? pass_over(self, at, end, spare) : 0;
        spare -= moved;
        end -= moved;
        at += moved == 0;
        count -= wanted && moved == 0;
    }
}

static void drain(const reception *self) {
    while (hs_flow_tick(self->stage))
        self->stage->drained_at = self->site;
}

static void refuse_extra(const reception *self, const void *item) {
    if (item)
        hs_story_fail(self->stage, self->site, self->claim, "%s yields %s, where nothing more was expected",
                      self->pipe->name, word(self, item, 1).text);
}

static void check_no_more(const reception *self) {
    hs_stage *stage = self->stage;
    refuse_extra(self, tell(self, take(self)));
    if (arrlenu(stage->ready) == 0)
        return;
    bool checks = hs_stage_fork(stage);
    if (stage->explains)
        hs_story_tell(stage, self->site,
                      checks ? "runs what is left, to check that %s yields no more"
                             : "goes on, and leaves it to another execution to check that %s yields no more",
                      self->pipe->name);
    if (!checks)
        return;
    refuse_extra(self, await(self));
    hs_stage_end(stage, HS_ENDING_PASS);
}

static void receive_n(const reception *self, uint8_t *items, size_t count) {
    size_t size = self->pipe->type.size;
    for (size_t i = 0; i < count; i++) {
        const void *item = await(self);
        if (!item)
            hs_story_fail(self->stage, self->site, self->claim,
                          "%s yields %zu item%s of the %zu awaited, and nothing more can arrive",
                          self->pipe->name, i, hs_plural(i), count);
        memcpy(items + i * size, item, size);
    }
}

static void next(hs_scene *scene, hs_site site, hs_stream port, void *item, size_t size) {
    reception self = open_port(scene, site, port, size, " yields an item");
    require_order(&self);
    receive_n(&self, item, 1);
    require_order(&self);
}

static void collect_n(hs_scene *scene, hs_site site, hs_stream port, void *items, size_t size, size_t count,
                      bool only) {
    reception self = open_port(scene, site, port, size, " yields enough");
    hs_items_check(self.stage, site, self.pipe->name, items, count);
    line_up(&self, count);
    receive_n(&self, items, count);
    if (is_open(&self))
        hs_items_sort(self.stage, &self.pipe->type, items, count);
    self.claim = " yields no more";
    if (only)
        check_no_more(&self);
}

/* Finds an item equal to this one among the first candidates of expected, and closes that up over it. */
static void match(const reception *self, const void *item, uint8_t *expected, size_t candidates) {
    const hs_item_type *type = &self->pipe->type;
    for (size_t i = 0; i < candidates; i++) {
        if (hs_item_compare(self->stage, type, item, expected + i * type->size) == 0) {
            close_up(expected, i, type->size);
            return;
        }
    }
    hs_story_fail(self->stage, self->site, "", "%s yields %s, where %s%s was expected", self->pipe->name,
                  word(self, item, 1).text, candidates > 1 ? "one of " : "",
                  word(self, expected, candidates).text);
}

static void assert_yields(hs_scene *scene, hs_site site, hs_stream port, const void *items, size_t size,
                          size_t count, unsigned how) {
    reception self = open_port(scene, site, port, size, "");
    hs_stage *stage = self.stage;
    bool in_order = !(how & HS_YIELDS_UNORDERED);
    hs_items_check(stage, site, self.pipe->name, items, count);
    HS_CLEAR(stage->expected);
    HS_APPEND(stage->expected, items, size * count);
    if (!in_order)
        line_up(&self, count);
    for (uint8_t *expected = stage->expected; count > 0; count--, expected += size) {
        const void *item = await(&self);
        if (in_order)
            require_order(&self);
        if (!item)
            hs_story_fail(stage, site, "", "%s never yields %s: nothing more can arrive", self.pipe->name,
                          word(&self, expected, count).text);
        match(&self, item, expected, in_order ? 1 : count);
    }
    if (how & HS_YIELDS_ONLY)
        check_no_more(&self);
}

static bool try_next(hs_scene *scene, hs_site site, hs_stream port, void *item, size_t size) {
    reception self = open_port(scene, site, port, size, "");
    drain(&self);
    require_order(&self);
    const void *found = tell(&self, take(&self));
    if (found)
        memcpy(item, found, size);
    return found != NULL;
}

static size_t collect(hs_scene *scene, hs_site site, hs_stream port, void *items, size_t size,
                      size_t capacity) {
    reception self = open_port(scene, site, port, size, " fits what collects it");
    hs_items_check(self.stage, site, self.pipe->name, items, HS_MIN(capacity, 1));
    drain(&self);
    size_t count = 0;
    for (const void *item; (item = tell(&self, take(&self))); count++) {
        if (count == capacity)
            hs_story_fail(self.stage, site, self.claim,
                          "%s yields more than the %zu item%s that there is room for", self.pipe->name,
                          capacity, hs_plural(capacity));
        memcpy((uint8_t *)items + count * size, item, size);
    }
    if (is_open(&self))
        hs_items_sort(self.stage, &self.pipe->type, items, count);
    return count;
}

static void quiesce(hs_scene *scene, hs_site site) {
    hs_stage *stage = enter(scene, site);
    while (hs_flow_tick(stage))
        continue;
    stage->drained_at = (hs_site){0};
    if (stage->explains)
        hs_story_tell(stage, site, "passes the barrier, with nothing left to run");
}

void hs_ports_offer(hs_scene_calls *calls) {
    calls->next = next;
    calls->assert_yields = assert_yields;
    calls->collect_n = collect_n;
    calls->try_next = try_next;
    calls->collect = collect;
    calls->quiesce = quiesce;
}
