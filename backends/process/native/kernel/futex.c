/* SPDX-License-Identifier: Apache-2.0 */
/* Futexes; see futex(2) and the kernel's robust-futex ABI. */
#include "backends/process/native/kernel/futex.h"

#include <limits.h>
#include <linux/futex.h>

#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/memory/guest.h"
#include "backends/process/native/memory/space.h"
#include "backends/process/native/schedule/races.h"

#define PRIVATE_KEY (UINT64_C(1) << 32) /* above the id of any space */

enum {
    ROBUST_ENTRY_IS_PI = 1
};

/* A private futex is another than the shared one at the same address, and no other process can reach it. */
typedef struct futex {
    uint64_t address;
    bool is_private;
} futex;

static futex first_of(const hs_call *call) {
    return (futex){call->args[0], call->args[1] & FUTEX_PRIVATE_FLAG};
}

static futex second_of(const hs_call *call) {
    return (futex){call->args[4], call->args[1] & FUTEX_PRIVATE_FLAG};
}

static void find_key(futex at, uint64_t key[2]) {
    if (!at.is_private) {
        hs_space_key(at.address, key);
        return;
    }
    key[0] = hs_own_space->id | PRIVATE_KEY;
    key[1] = at.address;
}

static int check_address(futex at) {
    if (at.address % sizeof(uint32_t) != 0)
        return -EINVAL;
    return at.is_private || hs_guest_reach(at.address, sizeof(uint32_t), PROT_READ) > 0 ? 0 : -EFAULT;
}

static void dequeue(hs_thread *thread) {
    if (thread->futex.queued)
        TAILQ_REMOVE(&hs_the_world->futex_waiters, thread, futex.link);
    thread->futex.queued = false;
}

static void stop_waiting(hs_call *call) {
    dequeue(call->thread);
}

static void enqueue(hs_call *call, uint32_t bitset) {
    hs_thread *thread = call->thread;
    find_key(first_of(call), thread->futex.key);
    thread->futex.bitset = bitset;
    thread->futex.owner_tid = 0;
    thread->futex.is_orphaned = false;
    thread->futex.queued = true;
    TAILQ_INSERT_TAIL(&hs_the_world->futex_waiters, thread, futex.link);
    call->release = stop_waiting;
}

static hs_thread *next_waiter(hs_thread *from, futex at, uint32_t bitset) {
    uint64_t key[2];
    find_key(at, key);
    while (from && !(memcmp(from->futex.key, key, sizeof key) == 0 && (from->futex.bitset & bitset)))
        from = TAILQ_NEXT(from, futex.link);
    return from;
}

static hs_thread *first_waiter(futex at, uint32_t bitset) {
    return next_waiter(TAILQ_FIRST(&hs_the_world->futex_waiters), at, bitset);
}

static long wake(futex at, int count, uint32_t bitset) {
    long woken = 0;
    for (hs_thread *thread = first_waiter(at, bitset), *next; thread && woken < count; thread = next) {
        next = next_waiter(TAILQ_NEXT(thread, futex.link), at, bitset);
        dequeue(thread);
        hs_wake(thread);
        woken++;
    }
    return woken;
}

static int set_deadline(hs_call *call, clockid_t clock, bool absolute) {
    uint64_t time_ns;
    if (!call->args[3])
        return 0;
    int r = hs_guest_read_time(call->args[3], &time_ns);
    if (r == 0)
        hs_call_set_deadline(call, clock, absolute, time_ns);
    return r;
}

static int check_word(uint64_t address, uint32_t expected) {
    uint32_t word;
    int r = HS_GUEST_GET(address, word);
    return r == 0 && word != expected ? -EAGAIN : r;
}

static long wait_for_wake(hs_call *call, clockid_t clock, bool absolute, uint32_t bitset) {
    if (call->attempt == 0) {
        int r = bitset ? set_deadline(call, clock, absolute) : -EINVAL;
        if (r == 0)
            r = check_word(call->args[0], (uint32_t)call->args[2]);
        if (r < 0)
            return r;
        enqueue(call, bitset);
    }
    if (!call->thread->futex.queued)
        return 0;
    long r = hs_block(call, "for a lock, a condition or another thread");
    return r == HS_INTERRUPTED && call->args[3] ? -EINTR : r;
}

static long requeue(const hs_call *call) {
    futex from = first_of(call);
    if ((int)call->args[2] < 0 || (int)call->args[3] < 0)
        return -EINVAL;
    long woken = wake(from, (int)call->args[2], FUTEX_BITSET_MATCH_ANY), moved = 0;
    for (hs_thread *thread = first_waiter(from, FUTEX_BITSET_MATCH_ANY); thread && moved < (int)call->args[3];
         thread = next_waiter(TAILQ_NEXT(thread, futex.link), from, FUTEX_BITSET_MATCH_ANY), moved++)
        find_key(second_of(call), thread->futex.key);
    return woken + moved;
}

/* The word encodes: operation:4 comparison:4 operand:12 comparand:12. */
static long wake_and_operate(const hs_call *call) {
    uint32_t encoded = (uint32_t)call->args[5], operation = encoded >> 28, comparison = encoded >> 24 & 0xf;
    int32_t operand = (int32_t)(encoded << 8) >> 20, comparand = (int32_t)(encoded << 20) >> 20, old;
    if (HS_GUEST_GET(call->args[4], old) < 0)
        return -EFAULT;

    uint32_t a = (uint32_t)old,
             b = operation & FUTEX_OP_OPARG_SHIFT ? 1u << (operand & 31) : (uint32_t)operand;
    const uint32_t results[] = {
        [FUTEX_OP_SET] = b,       [FUTEX_OP_ADD] = a + b, [FUTEX_OP_OR] = a | b,
        [FUTEX_OP_ANDN] = a & ~b, [FUTEX_OP_XOR] = a ^ b,
    };
    const bool holds[] = {
        [FUTEX_OP_CMP_EQ] = old == comparand,
        [FUTEX_OP_CMP_NE] = old != comparand,
        [FUTEX_OP_CMP_LT] =
            old<comparand, [FUTEX_OP_CMP_LE] = old <= comparand, [FUTEX_OP_CMP_GT] = old> comparand,
        [FUTEX_OP_CMP_GE] = old >= comparand,
    };
    operation &= ~(uint32_t)FUTEX_OP_OPARG_SHIFT;
    if (operation >= HS_COUNT(results) || comparison >= HS_COUNT(holds))
        return -ENOSYS;
    if (HS_GUEST_PUT(call->args[4], results[operation]) < 0)
        return -EFAULT;
    long woken = wake(first_of(call), HS_MAX(1, (int)call->args[2]), FUTEX_BITSET_MATCH_ANY);
    if (holds[comparison])
        woken += wake(second_of(call), HS_MAX(1, (int)call->args[3]), FUTEX_BITSET_MATCH_ANY);
    return woken;
}

static int hand_over(futex at, uint32_t flags) {
    hs_thread *heir = first_waiter(at, FUTEX_BITSET_MATCH_ANY);
    for (hs_thread *each = heir; each;
         each = next_waiter(TAILQ_NEXT(each, futex.link), at, FUTEX_BITSET_MATCH_ANY)) {
        each->futex.owner_tid = heir->tid;
        each->futex.is_orphaned = false;
    }
    uint32_t word = flags | (heir ? (uint32_t)heir->tid | FUTEX_WAITERS : 0);
    wake(at, 1, FUTEX_BITSET_MATCH_ANY);
    return HS_GUEST_PUT(at.address, word);
}

static long lock_inheriting(hs_call *call, clockid_t clock, bool may_wait) {
    hs_thread *thread = call->thread;
    if (call->attempt == 0) {
        uint32_t word;
        int r = may_wait ? set_deadline(call, clock, true) : 0;
        if (r < 0 || (r = HS_GUEST_GET(call->args[0], word)) < 0)
            return r;
        int owner = (int)(word & FUTEX_TID_MASK);
        if (owner == thread->tid)
            return -EDEADLK;
        if (owner != 0 && !hs_thread_find(owner) && !first_waiter(first_of(call), FUTEX_BITSET_MATCH_ANY))
            return -ESRCH;
        word |= owner == 0 ? (uint32_t)thread->tid : FUTEX_WAITERS;
        r = HS_GUEST_PUT(call->args[0], word);
        if (r < 0 || owner == 0)
            return r;
        if (!may_wait)
            return -EAGAIN;
        enqueue(call, FUTEX_BITSET_MATCH_ANY);
        thread->futex.owner_tid = owner;
    }
    if (thread->futex.queued && (thread->futex.is_orphaned || !hs_thread_find(thread->futex.owner_tid)))
        (void)hand_over(first_of(call), FUTEX_OWNER_DIED);
    if (!thread->futex.queued)
        return 0;
    long r = hs_block(call, "for a lock");
    return r == HS_INTERRUPTED ? HS_RESTARTED : r;
}

static long unlock_inheriting(const hs_call *call) {
    uint32_t word;
    if (HS_GUEST_GET(call->args[0], word) < 0)
        return -EFAULT;
    return (int)(word & FUTEX_TID_MASK) == call->thread->tid ? hand_over(first_of(call), 0) : -EPERM;
}

long hs_sys_futex(hs_call *call) {
    int command = (int)call->args[1] & FUTEX_CMD_MASK, count = HS_MAX(1, (int)call->args[2]);
    clockid_t clock = call->args[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    uint32_t last = (uint32_t)call->args[5];
    if (clock == CLOCK_REALTIME && command != FUTEX_WAIT_BITSET && command != FUTEX_LOCK_PI2 &&
        command != FUTEX_WAIT_REQUEUE_PI)
        return -ENOSYS;
    int r = call->attempt == 0 ? check_address(first_of(call)) : 0;
    if (r < 0)
        return r;

    switch (command) {
    case FUTEX_WAIT:
        return wait_for_wake(call, clock, false, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAIT_BITSET:
        return wait_for_wake(call, clock, true, last);
    case FUTEX_WAKE:
        return wake(first_of(call), count, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAKE_BITSET:
        return last ? wake(first_of(call), count, last) : -EINVAL;
    case FUTEX_REQUEUE:
        return check_address(second_of(call)) ?: requeue(call);
    case FUTEX_CMP_REQUEUE:
        return check_address(second_of(call)) ?: check_word(call->args[0], last) ?: requeue(call);
    case FUTEX_WAKE_OP:
        return check_address(second_of(call)) ?: wake_and_operate(call);
    case FUTEX_LOCK_PI:
        return lock_inheriting(call, CLOCK_REALTIME, true);
    case FUTEX_LOCK_PI2:
    case FUTEX_TRYLOCK_PI:
        return lock_inheriting(call, clock, command == FUTEX_LOCK_PI2);
    case FUTEX_UNLOCK_PI:
        return unlock_inheriting(call);
    case FUTEX_WAIT_REQUEUE_PI:
    case FUTEX_CMP_REQUEUE_PI:
        return hs_unsupported("futex operation %d", command);
    default:
        return -ENOSYS;
    }
}

long hs_sys_set_tid_address(hs_call *call) {
    call->thread->clear_tid_address = call->args[0];
    return call->thread->tid;
}

long hs_sys_set_robust_list(hs_call *call) {
    if (call->args[1] != sizeof(struct robust_list_head))
        return -EINVAL;
    call->thread->robust_list_address = call->args[0];
    return 0;
}

static void orphan_lock(const hs_thread *thread, uint64_t entry, long offset) {
    uint64_t address = (entry & ~(uint64_t)ROBUST_ENTRY_IS_PI) + (uint64_t)offset;
    uint32_t word;
    if (HS_GUEST_GET(address, word) < 0)
        return;
    /* It died after unlocking but before waking a waiter, or after being woken but before locking. */
    if (!(entry & ROBUST_ENTRY_IS_PI) && !(word & FUTEX_TID_MASK))
        wake((futex){address}, 1, FUTEX_BITSET_MATCH_ANY);
    if ((int)(word & FUTEX_TID_MASK) != thread->tid)
        return;
    if (entry & ROBUST_ENTRY_IS_PI) {
        (void)hand_over((futex){address}, FUTEX_OWNER_DIED);
        return;
    }
    word = (word & FUTEX_WAITERS) | FUTEX_OWNER_DIED;
    (void)HS_GUEST_PUT(address, word);
    wake((futex){address}, 1, FUTEX_BITSET_MATCH_ANY);
}

static void orphan_locks(const hs_thread *thread) {
    struct robust_list_head head;
    if (!thread->robust_list_address || HS_GUEST_GET(thread->robust_list_address, head) < 0)
        return;
    uint64_t entry = (uint64_t)head.list.next, next;
    for (int i = 0; i < ROBUST_LIST_LIMIT && entry != thread->robust_list_address; i++, entry = next) {
        if (HS_GUEST_GET(entry & ~(uint64_t)ROBUST_ENTRY_IS_PI, next) < 0)
            break;
        orphan_lock(thread, entry, head.futex_offset);
    }
    if (head.list_op_pending)
        orphan_lock(thread, (uint64_t)head.list_op_pending, head.futex_offset);
}

/* A lock that inherits priority passes on even if it is not robust. A waiter does that, since only it knows
 * where the lock is. */
static void orphan_waiters(const hs_thread *owner) {
    hs_thread *waiter;
    TAILQ_FOREACH(waiter, &hs_the_world->futex_waiters, futex.link) {
        if (waiter->futex.owner_tid == owner->tid) {
            waiter->futex.is_orphaned = true;
            hs_wake(waiter);
        }
    }
}

void hs_futex_thread_exits(hs_thread *thread) {
    orphan_locks(thread);
    orphan_waiters(thread);
    const uint32_t zero = 0;
    if (thread->clear_tid_address && HS_GUEST_PUT(thread->clear_tid_address, zero) == 0) {
        hs_races_release(thread, thread->clear_tid_address);
        wake((futex){thread->clear_tid_address}, 1, FUTEX_BITSET_MATCH_ANY);
    }
    thread->robust_list_address = thread->clear_tid_address = 0;
}
