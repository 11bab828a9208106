/* SPDX-License-Identifier: Apache-2.0 */
/* Work is of two kinds. A delivery needs no decision, so doing it early hides no execution. A tick does, so
 * one runs only when the test waits for it. */
#include "backends/sim/scenario/flow.h"

#include "backends/sim/scenario/items.h"
#include "backends/sim/scenario/release.h"
#include "protocol/base/containers.h"

static void empty_inbox(hs_inbox *inbox) {
    HS_CLEAR(inbox->waiting);
    *inbox = (hs_inbox){.waiting = inbox->waiting};
}

static void reset_role(hs_role *role) {
    if (role->state)
        memset(role->state, 0, role->handler->state_size);
    role->runs = 0;
    role->is_ready = false;
    HS_FOREACH(feed, role->feeds) {
        empty_inbox(&feed->inbox);
        feed->version = 0;
    }
}

static void reset_cell(hs_stage *stage, hs_cell *cell) {
    uint32_t zeroes = hs_item_keep(stage, &cell->type, NULL);
    HS_FOREACH(versions, cell->versions) {
        HS_CLEAR(*versions);
        arrput(*versions, zeroes);
    }
}

void hs_flow_reset(hs_stage *stage) {
    HS_CLEAR(stage->bytes);
    HS_CLEAR(stage->deliveries);
    HS_CLEAR(stage->ready);
    stage->running = NULL;
    stage->parcels = stage->ticks = stage->questions = 0;
    stage->drained_at = (hs_site){0};
    stage->has_sent_since = false;
    HS_FOREACH(pipe, stage->pipes)
        empty_inbox(&(*pipe)->port);
    HS_FOREACH(cell, stage->cells)
        reset_cell(stage, *cell);
    HS_FOREACH(handler, stage->handlers)
        HS_FOREACH(role, (*handler)->roles)
            reset_role(role);
}

static void note_arrival(hs_stage *stage, hs_inbox *inbox) {
    if (++stage->parcels > HS_STAGE_ITEMS_MAX)
        hs_stage_cut_short(stage, HS_STAGE_ITEMS_MAX, "item");
    inbox->has_several_senders |= inbox->has_sender && inbox->last_sender != stage->running;
    inbox->has_sender = true;
    inbox->last_sender = stage->running;
}

static void make_ready(hs_stage *stage, hs_role *role) {
    if (!role->is_ready)
        arrput(stage->ready, role);
    role->is_ready = true;
}

static void post(hs_stage *stage, const hs_input *input, int member, hs_parcel parcel) {
    hs_role *role = &input->handler->roles[member];
    hs_inbox *inbox = &role->feeds[input->index].inbox;
    note_arrival(stage, inbox);
    if (!input->why) {
        arrput(stage->deliveries, ((hs_delivery){role, parcel}));
        return;
    }
    arrput(inbox->waiting, parcel);
    make_ready(stage, role);
}

static void post_to_group(hs_stage *stage, hs_site site, const hs_input *input, int member,
                          hs_parcel parcel) {
    const hs_group *group = input->handler->group;
    if (group->is_cluster && member == HS_UNADDRESSED)
        hs_stage_refuse(stage, site, "the cluster %s reads %s, so say which member with hs_to", group->name,
                        input->pipe->name);
    bool is_for_all = member == HS_UNADDRESSED || member == HS_EVERY_MEMBER;
    if (!is_for_all && (member < 0 || member >= group->members))
        hs_stage_refuse(stage, site, "%s has no member %d", group->name, member);
    for (int to = is_for_all ? 0 : member; to < (is_for_all ? group->members : member + 1); to++)
        post(stage, input, to, parcel);
}

void hs_flow_send(hs_stage *stage, hs_site site, hs_pipe *pipe, int member, const void *item) {
    hs_parcel parcel = {hs_item_keep(stage, &pipe->type, item), stage->running};
    HS_FOREACH(reader, pipe->readers)
        post_to_group(stage, site, *reader, member, parcel);
    if (pipe->readers)
        return;
    if (!stage->running)
        hs_stage_refuse(stage, site, "no handler reads %s", pipe->name);
    if (member != HS_UNADDRESSED)
        hs_stage_refuse(stage, site, "%s goes to the test, which has no members", pipe->name);
    const hs_role *last = pipe->port.last_sender;
    pipe->port.has_several_handlers |= last && last->handler != stage->running->handler;
    note_arrival(stage, &pipe->port);
    arrput(pipe->port.waiting, parcel);
}

void hs_flow_check_order(hs_stage *stage, hs_site site, const char *deed) {
    const hs_role *role = stage->running;
    const hs_input *input = role && role->handler->on_item ? role->handler->inputs[0] : NULL;
    if (input && !input->why && hs_flow_is_open(input->pipe, &role->feeds[0].inbox))
        hs_stage_refuse(stage, site,
                        "%s cannot %s, since %s %s and only one order would be tried; use "
                        "hs_on_item_in_any_order or a tick",
                        role->handler->name, deed, input->pipe->name,
                        input->pipe->ordering == HS_UNORDERED ? "is unordered" : "has several senders");
}

static void begin(hs_stage *stage, hs_role *role) {
    stage->running = role;
    role->runs++;
    hs_stage_count_step(stage);
}

static void call_handler(hs_stage *stage) {
    hs_role *role = stage->running;
    const hs_handler *handler = role->handler;
    uint64_t questions = stage->questions;
    stage->questions = 0;
    if (handler->on_tick)
        HS_STAGE_CALL(stage, HANDLER, handler->on_tick(&stage->scene, role->state));
    else
        HS_STAGE_CALL(stage, HANDLER, handler->on_item(&stage->scene, role->state, role->feeds[0].items));
    stage->questions = questions;
    stage->running = NULL;
}

static void deliver(hs_stage *stage, hs_delivery delivery) {
    const hs_input *input = delivery.role->handler->inputs[0];
    hs_feed *feed = &delivery.role->feeds[0];
    begin(stage, delivery.role);
    if (delivery.role->state)
        hs_flow_check_order(stage, input->site, "have state");
    HS_CLEAR(feed->released);
    arrput(feed->released, delivery.parcel);
    hs_release_copy(stage, input->pipe, feed);
    call_handler(stage);
}

void hs_flow_settle(hs_stage *stage) {
    for (size_t i = 0; i < arrlenu(stage->deliveries); i++)
        deliver(stage, stage->deliveries[i]);
    HS_CLEAR(stage->deliveries);
}

bool hs_flow_tick(hs_stage *stage) {
    if (arrlenu(stage->ready) == 0)
        return false;
    if (stage->ticks == stage->ticks_max)
        hs_stage_cut_short(stage, stage->ticks_max, "tick");
    size_t turn = hs_stage_decide(stage, hs_fold(0, stage->ticks++), arrlenu(stage->ready));
    hs_role *role = stage->ready[turn];
    arrdel(stage->ready, turn);
    role->is_ready = false;

    begin(stage, role);
    hs_release_tick(stage);
    call_handler(stage);
    HS_FOREACH(feed, role->feeds)
        if (arrlenu(feed->inbox.waiting) > 0)
            make_ready(stage, role);
    hs_flow_settle(stage);
    return true;
}
