/* SPDX-License-Identifier: Apache-2.0 */
/* Between two machines, each datagram travels alone. */
#include "backends/process/native/io/udp.h"

#include "backends/process/native/cluster/links.h"
#include "backends/process/native/io/names.h"
#include "backends/process/native/kernel/timer.h"

#define REORDER_NS_MAX (100 * HS_NS_PER_MS)

typedef struct flight {
    hs_timer timer;
    hs_machine *from;
    hs_machine *to;
    hs_sockaddr source;
    hs_sockaddr destination;
    hs_queue load;
} flight;

bool hs_udp_is_full(const hs_socket *socket) {
    return hs_socket_holds(socket, socket->options.values[HS_OPTION_RECEIVE_BUFFER]);
}

void hs_udp_refuse(hs_socket *socket) {
    if (socket->state != HS_SOCKET_CONNECTED)
        return;
    socket->error = ECONNREFUSED;
    hs_waitq_wake(&socket->queue, POLLERR);
}

static hs_socket *find_on(hs_machine *machine, const hs_sockaddr *source, const hs_sockaddr *destination) {
    static const hs_socket any_udp = {.family = AF_INET, .type = SOCK_DGRAM};
    hs_the_world->machine = machine;
    return hs_names_receiver(&any_udp, source, destination);
}

static void hand_over(flight *self) {
    hs_socket *receiver = find_on(self->to, &self->source, &self->destination);
    if (receiver && !hs_udp_is_full(receiver)) {
        hs_queue_move_first(&self->load, &receiver->inbox);
        receiver->inbox.last->sender = memcpy(HS_WORLD_NEW(hs_sockaddr), &self->source, sizeof self->source);
        hs_waitq_wake(&receiver->queue, POLLIN | POLLRDNORM);
    } else if (!receiver && hs_link_is_open(self->to, self->from)) {
        hs_socket *sender = find_on(self->from, &self->destination, &self->source);
        if (sender)
            hs_udp_refuse(sender);
    }
}

static void arrive(hs_timer *timer) {
    flight *self = HS_CONTAINER(timer, flight, timer);
    if (hs_link_is_open(self->from, self->to))
        hand_over(self);
    hs_queue_clear(&self->load);
    hs_arena_free(self);
}

static void launch(const flight *model) {
    flight *self = HS_WORLD_NEW(flight);
    *self = *model;
    self->load = (hs_queue){0};
    hs_queue_add(&self->load, model->load.first->bytes, model->load.size);
    uint64_t draw, wait_ns = hs_link_latency_ns(self->from, self->to, NULL);
    if (hs_link_strikes(HS_FAULT_REORDER, self->from, self->to, &draw))
        wait_ns += draw % REORDER_NS_MAX;
    hs_timer_start_after(&self->timer, wait_ns);
}

long hs_udp_send(hs_machine *to, const hs_sockaddr *source, const hs_sockaddr *destination, hs_cursor *data) {
    flight model = {{.fire = arrive}, hs_here(), to, *source, *destination};
    long size = (long)data->left;
    if (!hs_queue_take(&model.load, data, data->left))
        return -EFAULT;
    uint64_t draw;
    if (!hs_link_strikes(HS_FAULT_DROP, model.from, to, &draw)) {
        launch(&model);
        if (hs_link_strikes(HS_FAULT_DUPLICATE, model.from, to, &draw))
            launch(&model);
    }
    hs_queue_clear(&model.load);
    return size;
}
