/* SPDX-License-Identifier: Apache-2.0 */
/* epoll. As in Linux, a wake-up only puts a watch on the ready list; a wait asks the file again. */
#include <sys/epoll.h>

#include "backends/process/native/io/poll.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/signal_calls.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/memory/guest.h"

#define MODE_BITS (EPOLLET | EPOLLONESHOT | EPOLLEXCLUSIVE | EPOLLWAKEUP)
#define EXCLUSIVE_BITS (EPOLLEXCLUSIVE | EPOLLIN | EPOLLOUT | EPOLLERR | EPOLLHUP | EPOLLWAKEUP | EPOLLET)

enum {
    NESTING_MAX = 4
};

typedef struct watch {
    TAILQ_ENTRY(watch) link; /* on the ready list */
    bool is_listed;
    struct epoll *owner;
    hs_file *file; /* not a reference: the watch ends when the file does */
    int fd;
    struct epoll_event event;
    hs_waiter on_change;
    hs_waiter on_close;
} watch;

typedef struct epoll {
    hs_file file;
    hs_waitq queue;
    HS_VECTOR(watch *) watches; /* by descriptor */
    TAILQ_HEAD(, watch) ready;
    size_t ready_count;
} epoll;

static const hs_file_ops epoll_ops;

static void list(watch *each) {
    if (each->is_listed)
        return;
    each->is_listed = true;
    TAILQ_INSERT_TAIL(&each->owner->ready, each, link);
    each->owner->ready_count++;
}

static void unlist(watch *each) {
    if (!each->is_listed)
        return;
    each->is_listed = false;
    TAILQ_REMOVE(&each->owner->ready, each, link);
    each->owner->ready_count--;
}

static unsigned events_of(const watch *each, hs_thread *thread) {
    return each->file->ops->poll(each->file, thread) & each->event.events & ~MODE_BITS;
}

static void announce(watch *each) {
    list(each);
    hs_waitq_wake(&each->owner->queue, POLLIN | POLLRDNORM);
}

static void notice_change(hs_waiter *waiter, unsigned events) {
    watch *each = HS_CONTAINER(waiter, watch, on_change);
    if (events & each->event.events)
        announce(each);
}

/* Where the watch is, or would go. A descriptor can have several, since it can be closed and used again. */
static size_t place_of(const epoll *set, int fd, const hs_file *file) {
    watch **items = set->watches.items;
    size_t index = HS_FIRST_INDEX(i, set->watches.count, items[i]->fd >= fd);
    while (index < set->watches.count && items[index]->fd == fd && items[index]->file != file)
        index++;
    return index;
}

static watch *find(const epoll *set, int fd, const hs_file *file) {
    size_t index = place_of(set, fd, file);
    return index < set->watches.count && set->watches.items[index]->fd == fd ? set->watches.items[index]
                                                                             : NULL;
}

static void drop(watch *each) {
    unlist(each);
    hs_waitq_remove(&each->on_change);
    hs_waitq_remove(&each->on_close);
    HS_VECTOR_REMOVE(&each->owner->watches, place_of(each->owner, each->fd, each->file), 1);
    hs_arena_free(each);
}

static void notice_close(hs_waiter *waiter, unsigned events) {
    drop(HS_CONTAINER(waiter, watch, on_close));
}

static watch *add(epoll *set, int fd, hs_file *file) {
    watch *added = HS_WORLD_NEW(watch);
    *added = (watch){.owner = set,
                     .file = file,
                     .fd = fd,
                     .on_change.notify = notice_change,
                     .on_close.notify = notice_close};
    size_t index = place_of(set, fd, file);
    *HS_VECTOR_INSERT(HS_WORLD, &set->watches, index, 1) = added;
    hs_waitq_add(file->queue, &added->on_change);
    hs_waitq_add(&file->close_queue, &added->on_close);
    return added;
}

static unsigned epoll_poll(hs_file *file, hs_thread *thread) {
    watch *each;
    TAILQ_FOREACH(each, &((epoll *)file)->ready, link)
        if (events_of(each, thread))
            return POLLIN | POLLRDNORM;
    return 0;
}

static void epoll_close(hs_file *file) {
    epoll *set = (epoll *)file;
    while (set->watches.count > 0)
        drop(set->watches.items[set->watches.count - 1]);
    hs_arena_free(set->watches.items);
    hs_waitq_wake(&set->queue, POLLHUP);
}

static const hs_file_ops epoll_ops = {
    .name = "eventpoll", .mode = 0600, .poll = epoll_poll, .close = epoll_close};

static long create(hs_call *call, int flags) {
    if (flags & ~EPOLL_CLOEXEC)
        return -EINVAL;
    epoll *set = hs_file_new(sizeof *set, &epoll_ops, O_RDWR);
    set->file.queue = &set->queue;
    TAILQ_INIT(&set->ready);
    return hs_fd_install(call->thread->process, &set->file, flags != 0);
}

long hs_sys_epoll_create(hs_call *call) {
    return (int)call->args[0] <= 0 ? -EINVAL : create(call, 0);
}

long hs_sys_epoll_create1(hs_call *call) {
    return create(call, (int)call->args[0]);
}

/* Whether watching file from set would make a loop, or too deep a nest. */
static bool loops(const epoll *set, const hs_file *file, int depth) { // NOLINT(misc-no-recursion)
    if (file->ops != &epoll_ops)
        return false;
    if (file == &set->file || depth >= NESTING_MAX)
        return true;
    HS_VECTOR_FOREACH(each, &((const epoll *)file)->watches)
        if (loops(set, (*each)->file, depth + 1))
            return true;
    return false;
}

long hs_sys_epoll_ctl(hs_call *call) {
    int operation = (int)call->args[1], fd = (int)call->args[2];
    struct epoll_event event = {0};
    if (operation != EPOLL_CTL_DEL && HS_GUEST_GET(call->args[3], event) < 0)
        return -EFAULT;
    epoll *set = (epoll *)hs_fd_get(call->thread->process, (int)call->args[0]);
    hs_file *file = hs_fd_get(call->thread->process, fd);
    if (!set || !file)
        return -EBADF;
    if (!file->ops->poll)
        return -EPERM;
    if (set->file.ops != &epoll_ops || file == &set->file || operation < EPOLL_CTL_ADD ||
        operation > EPOLL_CTL_MOD)
        return -EINVAL;
    if (event.events & EPOLLEXCLUSIVE &&
        (operation == EPOLL_CTL_MOD || file->ops == &epoll_ops || event.events & ~EXCLUSIVE_BITS))
        return -EINVAL;

    watch *each = find(set, fd, file);
    if (operation == EPOLL_CTL_ADD && (each || loops(set, file, 0)))
        return each ? -EEXIST : -ELOOP;
    if (operation != EPOLL_CTL_ADD && !each)
        return -ENOENT;
    if (operation == EPOLL_CTL_MOD && each->event.events & EPOLLEXCLUSIVE)
        return -EINVAL;
    if (operation == EPOLL_CTL_DEL) {
        drop(each);
        return 0;
    }
    each = each ?: add(set, fd, file);
    each->event = event;
    each->event.events |= EPOLLERR | EPOLLHUP;
    if (events_of(each, call->thread))
        announce(each);
    return 0;
}

/* A level-triggered watch goes to the back of the list, so that a short array starves none. */
static long collect(hs_call *call, epoll *set, int room) {
    long count = 0;
    for (size_t left = set->ready_count; left > 0 && count < room; left--) {
        watch *each = TAILQ_FIRST(&set->ready);
        struct epoll_event event = {events_of(each, call->thread), each->event.data};
        if (event.events && HS_GUEST_PUT(call->args[1] + (uint64_t)count * sizeof event, event) < 0)
            return count > 0 ? count : -EFAULT;
        unlist(each);
        if (!event.events)
            continue;
        count++;
        if (each->event.events & EPOLLONESHOT)
            each->event.events &= MODE_BITS;
        else if (!(each->event.events & EPOLLET))
            list(each);
    }
    return count;
}

static long wait_for_events(hs_call *call, uint64_t mask_address) {
    int room = (int)call->args[2], r = hs_signal_mask_call(call, mask_address, call->args[5]);
    if (r < 0)
        return r;
    epoll *set = (epoll *)hs_fd_hold(call, (int)call->args[0]);
    if (!set)
        return -EBADF;
    if (set->file.ops != &epoll_ops || room <= 0 || (size_t)room > INT_MAX / sizeof(struct epoll_event))
        return -EINVAL;
    long count = collect(call, set, room);
    if (count != 0)
        return count;
    hs_wait_on(call, &set->queue);
    return hs_poll_block(call, "in epoll_wait");
}

long hs_sys_epoll_wait(hs_call *call) {
    hs_poll_timeout_ms(call, (int)call->args[3]);
    return wait_for_events(call, 0);
}

long hs_sys_epoll_pwait(hs_call *call) {
    hs_poll_timeout_ms(call, (int)call->args[3]);
    return wait_for_events(call, call->args[4]);
}

long hs_sys_epoll_pwait2(hs_call *call) {
    int r = hs_poll_timeout_at(call, call->args[3]);
    return r < 0 ? r : wait_for_events(call, call->args[4]);
}
