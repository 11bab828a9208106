/* SPDX-License-Identifier: Apache-2.0 */
/* poll and select. */
#include "backends/process/native/io/poll.h"

#include "backends/process/native/files/table.h"
#include "backends/process/native/io/queue.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/signal_calls.h"
#include "backends/process/native/kernel/signal_state.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/memory/guest.h"

enum {
    ALWAYS_READY = POLLIN | POLLRDNORM | POLLOUT | POLLWRNORM,
    SET_COUNT = 3,
    WORD_BITS = 64,
};

void hs_poll_timeout_ms(hs_call *call, int timeout_ms) {
    if (call->attempt == 0 && timeout_ms >= 0)
        call->deadline_ns = hs_deadline_after((uint64_t)timeout_ms * HS_NS_PER_MS);
}

int hs_poll_timeout_at(hs_call *call, uint64_t address) {
    if (call->attempt > 0 || !address)
        return 0;
    uint64_t timeout_ns;
    int r = hs_guest_read_time(address, &timeout_ns);
    if (r == 0)
        call->deadline_ns = hs_deadline_after(timeout_ns);
    return r;
}

long hs_poll_block(hs_call *call, const char *what) {
    long r = hs_block(call, what);
    return r == -ETIMEDOUT ? 0 : r == HS_INTERRUPTED ? -EINTR : r;
}

/* What a poll or a select holds. As in Linux, it reads its request once, and keeps open the files that it
 * waits for, so that closing one does not end the wait. */
typedef struct vigil {
    hs_file_list files;
    _Alignas(uint64_t) uint8_t request[];
} vigil;

static void end_vigil(hs_call *call) {
    hs_file_list_clear(&((vigil *)call->held)->files);
    hs_arena_free(HS_TAKE(call->held));
}

/* Gives room for the request, which is zeroes on the first attempt. */
static void *keep_vigil(hs_call *call, size_t request_size) {
    vigil *held = call->held = call->held ?: hs_arena_alloc(HS_WORLD, sizeof *held + request_size);
    call->release = end_vigil;
    hs_file_list_clear(&held->files);
    return held->request;
}

/* Those of wanted that hold now. If none does, the call will be woken when that may have changed. */
static unsigned examine(hs_call *call, hs_file *file, unsigned wanted) {
    unsigned events = wanted & (file->ops->poll ? file->ops->poll(file, call->thread) : ALWAYS_READY);
    if (!events && file->ops->poll && call->deadline_ns > hs_now_ns()) {
        hs_wait_on(call, file->queue);
        *HS_VECTOR_PUSH(HS_WORLD, &((vigil *)call->held)->files) = hs_file_ref(file);
    }
    return events;
}

/* Unlike epoll, these put a signal before the timeout. */
static long finish(hs_call *call, long ready, const char *what) {
    return ready > 0 ? ready : hs_signal_is_due(call->thread) ? -EINTR : hs_poll_block(call, what);
}

static int store_events(uint64_t address, const struct pollfd *entries, size_t count) {
    size_t size = count * sizeof *entries;
    if (hs_guest_reach(address, size, PROT_WRITE) < size)
        return -EFAULT;
    for (size_t i = 0; i < count; i++)
        memcpy((char *)address + i * sizeof *entries + offsetof(struct pollfd, revents), &entries[i].revents,
               sizeof entries->revents);
    return 0;
}

static long poll_entries(hs_call *call) {
    hs_process *process = call->thread->process;
    unsigned count = call->args[1];
    if (call->attempt == 0 && count > (unsigned)hs_fd_limit(process))
        return -EINVAL;
    struct pollfd *entries = keep_vigil(call, count * sizeof *entries);
    if (call->attempt == 0 && hs_guest_read(call->args[0], entries, count * sizeof *entries) < 0)
        return -EFAULT;

    long ready = 0;
    for (struct pollfd *entry = entries; entry < entries + count; entry++) {
        hs_file *file = hs_fd_get(process, entry->fd);
        unsigned wanted = (unsigned short)entry->events | POLLERR | POLLHUP;
        entry->revents = (short)(file ? examine(call, file, wanted) : entry->fd < 0 ? 0 : POLLNVAL);
        ready += entry->revents != 0;
    }
    long r = finish(call, ready, "in poll");
    return r != HS_BLOCKED && store_events(call->args[0], entries, count) < 0 ? -EFAULT : r;
}

/* Like Linux, it says nothing if the time left cannot be stored. */
static long store_time_left(const hs_call *call, uint64_t address, bool as_timeval, long result) {
    if (result == HS_BLOCKED || !address || call->deadline_ns == HS_NEVER)
        return result;
    uint64_t left_ns = call->deadline_ns - HS_MIN(call->deadline_ns, hs_now_ns());
    struct timeval coarse = hs_timeval_from_ns(left_ns);
    struct timespec exact = hs_timespec_from_ns(left_ns);
    (void)(as_timeval ? HS_GUEST_PUT(address, coarse) : HS_GUEST_PUT(address, exact));
    return result;
}

long hs_sys_poll(hs_call *call) {
    hs_poll_timeout_ms(call, (int)call->args[2]);
    return poll_entries(call);
}

long hs_sys_ppoll(hs_call *call) {
    int r = hs_poll_timeout_at(call, call->args[2]);
    if (r < 0 || (r = hs_signal_mask_call(call, call->args[3], call->args[4])) < 0)
        return r;
    return store_time_left(call, call->args[2], false, poll_entries(call));
}

/* Leaves in set only the descriptors that are ready, and gives their number or -EBADF. One that is closed
 * during the wait counts as ready. */
static long narrow_set(hs_call *call, uint64_t *set, size_t words, int end, unsigned wanted) {
    long ready = 0;
    for (size_t word = 0; word < words; word++) {
        uint64_t asked = set[word];
        for (set[word] = 0; asked; asked &= asked - 1) {
            int fd = (int)word * WORD_BITS + __builtin_ctzll(asked);
            hs_file *file = hs_fd_get(call->thread->process, fd);
            if (fd < end && !file && call->attempt == 0)
                return -EBADF;
            if (fd < end && (!file || examine(call, file, wanted)))
                set[word] |= asked & -asked;
        }
        ready += __builtin_popcountll(set[word]);
    }
    return ready;
}

static long select_sets(hs_call *call) {
    static const unsigned wanted[SET_COUNT] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    if ((int)call->args[0] < 0)
        return -EINVAL;
    /* Linux looks no further than its table of descriptors, which grows in words. */
    if (call->attempt == 0)
        call->progress = (uint64_t)HS_MIN((int)call->args[0],
                                          (hs_fd_end(call->thread->process) / WORD_BITS + 1) * WORD_BITS);
    int end = (int)call->progress;
    size_t words = ((size_t)end + WORD_BITS - 1) / WORD_BITS, size = words * sizeof(uint64_t);
    uint64_t *asked = keep_vigil(call, 2 * size * SET_COUNT), *sets = asked + SET_COUNT * words;
    const uint64_t *addresses = &call->args[1];
    for (size_t i = 0; call->attempt == 0 && i < SET_COUNT; i++)
        if (addresses[i] && hs_guest_read(addresses[i], asked + i * words, size) < 0)
            return -EFAULT;

    memcpy(sets, asked, SET_COUNT * size);
    long ready = 0;
    for (size_t i = 0; i < SET_COUNT; i++) {
        long r = narrow_set(call, sets + i * words, words, end, wanted[i]);
        if (r < 0)
            return r;
        ready += r;
    }
    long r = finish(call, ready, "in select");
    for (size_t i = 0; r >= 0 && i < SET_COUNT; i++)
        if (addresses[i] && hs_guest_write(addresses[i], sets + i * words, size) < 0)
            r = -EFAULT;
    return r;
}

long hs_sys_select(hs_call *call) {
    if (call->attempt == 0 && call->args[4]) {
        struct timeval timeout;
        uint64_t timeout_ns;
        int r = HS_GUEST_GET(call->args[4], timeout);
        if (r < 0)
            return r;
        timeout.tv_sec = (time_t)((uint64_t)timeout.tv_sec + (uint64_t)(timeout.tv_usec / 1000000));
        timeout.tv_usec %= 1000000;
        if ((r = hs_timeval_to_ns(&timeout, &timeout_ns)) < 0)
            return r;
        call->deadline_ns = hs_deadline_after(timeout_ns);
    }
    return store_time_left(call, call->args[4], true, select_sets(call));
}

long hs_sys_pselect6(hs_call *call) {
    uint64_t mask[2] = {0}; /* its address and size */
    int r = call->args[5] ? HS_GUEST_GET(call->args[5], mask) : 0;
    if (r < 0 || (r = hs_poll_timeout_at(call, call->args[4])) < 0 ||
        (r = hs_signal_mask_call(call, mask[0], mask[1])) < 0)
        return r;
    return store_time_left(call, call->args[4], false, select_sets(call));
}
