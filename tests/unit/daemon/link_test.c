/* SPDX-License-Identifier: Apache-2.0 */
/* Links, over a real socket pair. */
#include "tests/unit/unit.h"

#include <sys/socket.h>

#include "daemon/link/link.h"
#include "protocol/base/alloc.h"
#include "protocol/base/rng.h"

typedef struct end {
    hs_link *link;
    uint64_t received;
    unsigned drains;
    bool pauses, frees, closed;
} end;

static void on_message(void *context, json_object *message) {
    end *self = context;
    assert_int_equal(hs_get_u64(message, "number", UINT64_MAX), self->received++);
    hs_link_pause(self->link, self->pauses);
    if (self->frees)
        hs_link_free(HS_TAKE(self->link));
}

static void on_drained(void *context) {
    ((end *)context)->drains++;
}

static void on_closed(void *context, const hs_error *err) {
    assert_null(err);
    ((end *)context)->closed = true;
}

static struct ev_loop *join(end *a, end *b) {
    static const hs_link_events events = {on_message, on_drained, on_closed};
    struct ev_loop *loop = ev_loop_new(0);
    int fds[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    a->link = hs_link_new(loop, fds[0], &events, a);
    b->link = hs_link_new(loop, fds[1], &events, b);
    return loop;
}

static void part(struct ev_loop *loop, end *a, end *b) {
    hs_link_free(a->link);
    hs_link_free(b->link);
    ev_loop_destroy(loop);
}

static int send_numbered(end *from, uint64_t number, size_t padding) {
    HS_AUTO_VALUE json_object *message = hs_new_object();
    HS_AUTO_FREE char *bytes = hs_alloc(padding, 1);
    hs_set_u64(message, "number", number);
    hs_set(message, "padding", hs_new_bytes(bytes, padding));
    return hs_link_send(from->link, message, &(hs_error){0});
}

static void frames_of_any_size_arrive_in_order_one_for_each_resume(void **state) {
    end sender = {0}, receiver = {.pauses = true};
    struct ev_loop *loop = join(&sender, &receiver);
    hs_rng rng = {11};
    for (uint64_t i = 0; i < 200; i++)
        assert_int_equal(send_numbered(&sender, i, hs_rng_below(&rng, UINT64_C(1) << hs_rng_below(&rng, 19))),
                         0);
    for (uint64_t i = 0; i < 200; i++) {
        hs_link_pause(receiver.link, false);
        while (receiver.received == i)
            ev_run(loop, EVRUN_NOWAIT);
        ev_run(loop, EVRUN_NOWAIT);
        assert_int_equal(receiver.received, i + 1);
    }
    assert_int_equal(sender.drains, 1);
    part(loop, &sender, &receiver);
}

static void the_backlog_is_bounded_and_is_dropped_with_the_peer(void **state) {
    end sender = {0}, receiver = {0};
    struct ev_loop *loop = join(&sender, &receiver);
    assert_int_equal(send_numbered(&sender, 0, HS_FRAME_BYTES_MAX), -EMSGSIZE);
    int r;
    while ((r = send_numbered(&sender, 0, HS_MIB)) == 0)
        assert_true(hs_link_backlog(sender.link) < HS_LINK_BACKLOG_BYTES_MAX + 2 * HS_MIB);
    assert_int_equal(r, -ENOBUFS);
    hs_link_free(HS_TAKE(receiver.link));
    while (!sender.closed || sender.drains == 0)
        ev_run(loop, EVRUN_ONCE);
    assert_int_equal(hs_link_backlog(sender.link), 0);
    part(loop, &sender, &receiver);
}

static void a_callback_may_free_its_link(void **state) {
    end sender = {0}, receiver = {.frees = true};
    struct ev_loop *loop = join(&sender, &receiver);
    for (uint64_t i = 0; i < 3; i++)
        assert_int_equal(send_numbered(&sender, i, 1), 0);
    while (!sender.closed)
        ev_run(loop, EVRUN_ONCE);
    assert_int_equal(receiver.received, 1);
    part(loop, &sender, &receiver);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_of_any_size_arrive_in_order_one_for_each_resume),
        cmocka_unit_test(the_backlog_is_bounded_and_is_dropped_with_the_peer),
        cmocka_unit_test(a_callback_may_free_its_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
