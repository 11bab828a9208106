/* SPDX-License-Identifier: Apache-2.0 */
/* The main loop. */
#include "backends/process/native/kernel/run.h"

#include "backends/process/native/cluster/boot.h"
#include "backends/process/native/debug/debug.h"
#include "backends/process/native/guest/devices.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/delivery.h"
#include "backends/process/native/kernel/dispatch.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/host.h"
#include "backends/process/native/kernel/instruction.h"
#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/kernel/process.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/kernel/timer.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/schedule/queue.h"
#include "backends/process/native/schedule/schedule.h"
#include "backends/process/native/start.h"
#include "backends/process/native/story/story.h"
#include "backends/process/native/story/transcript.h"

static void charge(hs_thread *thread, uint64_t ticks) {
    thread->ticks += ticks;
    thread->process->ticks += ticks;
    hs_here()->ticks += ticks;
    hs_clock_advance(hs_the_world->now_ns + hs_schedule_spend(ticks));
    hs_count_ticks(ticks);
}

static void begin_call(hs_thread *thread) {
    const uint64_t *general = thread->registers.general;
    thread->call = (hs_call){
        .thread = thread,
        .number = (int)general[HS_RAX],
        .args = {general[HS_RDI], general[HS_RSI], general[HS_RDX], general[HS_R10], general[HS_R8],
                 general[HS_R9]},
        .deadline_ns = HS_NEVER,
    };
    thread->next = HS_NEXT_CALL_POINT;
}

static void serve_stop(hs_thread *thread, const hs_stop *stop) {
    if (stop->kind == HS_STOP_POINT) {
        thread->next = HS_NEXT_PAST_POINT;
        hs_schedule_preempt(thread);
    } else if (stop->kind == HS_STOP_FAULT) {
        charge(thread, HS_CALL_TICKS);
        hs_signal_fault(thread, stop->signal, stop->code, stop->address);
    } else if (stop->kind == HS_STOP_INSTRUCTION && stop->instruction->operation == HS_OP_SYSCALL) {
        begin_call(thread);
    } else if (stop->kind == HS_STOP_INSTRUCTION) {
        charge(thread, HS_INSTRUCTION_TICKS);
        hs_instruction_perform(thread, stop->instruction);
    }
}

/* Returns the first stop that the thread does not simply go on from. */
static hs_stop pass_stops(hs_thread *thread, hs_stop stop) {
    for (;;) {
        if (stop.kind == HS_STOP_POINT && !hs_schedule_point(thread, stop.site, stop.access))
            stop = hs_cpu_resume(&thread->registers, &stop);
        else if (stop.kind == HS_STOP_READY || stop.kind == HS_STOP_STEPPED)
            stop = hs_debug_pause(thread, &stop);
        else
            return stop;
    }
}

static void run_code(hs_thread *thread) {
    if (!hs_schedule_is_mid_update(thread) && hs_signal_is_due(thread))
        thread->next = HS_NEXT_CODE;
    if (thread->next == HS_NEXT_CODE)
        hs_signal_deliver(thread);
    if (thread->state == HS_THREAD_EXITED || hs_the_world->ending)
        return;

    hs_schedule_resume(thread);
    uint64_t ticks = hs_schedule_ticks_left();
    hs_stop stop = hs_cpu_run(&thread->registers, hs_schedule_counters(thread), ticks,
                              thread->next == HS_NEXT_PAST_POINT);
    /* A point that is passed must leave no trace, not even on the clock: whether the thread stopped
     * there at all depends on what is being watched. */
    stop = pass_stops(thread, stop);
    thread->next = HS_NEXT_CODE;
    charge(thread, ticks - hs_cpu_ticks_left());
    serve_stop(thread, &stop);
}

/* Leaving rip and rax alone makes the call again after the signal's handler. */
static void finish_call(hs_thread *thread, long result) {
    hs_call_end(&thread->call);
    thread->next = HS_NEXT_CODE;
    hs_the_world->calls++;
    hs_world_trace(hs_fold((uint64_t)thread->call.number, (uint64_t)result));
    if (hs_the_world->concurrent)
        hs_world_trace(hs_fold(hs_the_world->now_ns - hs_the_world->concurrent_since_ns,
                               thread->registers.general[HS_RSP]));
    hs_story_call(thread, result);
    hs_transcript_call(thread, result);
    if (result == HS_NO_RETURN)
        return;

    if (result == HS_INTERRUPTED)
        result = hs_signal_restarts(thread) ? HS_RESTARTED : -EINTR;
    if (result != HS_RESTARTED)
        hs_registers_return_from_call(&thread->registers, result);
    if (thread->mask_is_temporary && result != -EINTR) {
        hs_signal_set_mask(thread, thread->mask_before_call);
        thread->mask_is_temporary = false;
    }
    if (!hs_the_world->ending)
        hs_schedule_after_call(thread);
}

/* False in a new host, where the thread is another host's business. */
static bool make_call(hs_thread *thread) {
    hs_call *call = &thread->call;
    bool killed = thread->process->signals.numbers & hs_signal_bit(SIGKILL);
    if (killed || (call->attempt == 0 && hs_signal_is_due(thread))) {
        hs_call_end(call);
        thread->next = HS_NEXT_CODE;
        return true;
    }

    hs_wait_leave(thread);
    charge(thread, HS_CALL_TICKS);
    long result = hs_here()->is_stopping ? HS_AGAIN : hs_call_run(call);
    if (result == HS_IN_NEW_HOST)
        return false;
    if (result == HS_BLOCKED)
        hs_wait_begin(thread, call->deadline_ns);
    if (result == HS_BLOCKED || result == HS_AGAIN)
        call->attempt++;
    else
        finish_call(thread, result);
    return true;
}

static void step(hs_thread *thread) {
    if (hs_here()->is_paused) {
        hs_schedule_park(thread);
        return;
    }
    if (thread->next == HS_NEXT_CALL_POINT) {
        thread->next = HS_NEXT_CALL;
        if (hs_schedule_call(thread))
            hs_schedule_preempt(thread);
        return;
    }
    if (thread->next == HS_NEXT_LAUNCH)
        hs_machine_launch(thread);
    else if (thread->next != HS_NEXT_CALL)
        run_code(thread);
    else if (!make_call(thread))
        return;

    if (hs_the_world->ending || hs_the_world->current != thread || thread->next == HS_NEXT_CALL_POINT)
        return;
    hs_schedule_next(thread);
    if (thread->state == HS_THREAD_EXITED && !hs_the_world->ending)
        hs_thread_free(thread);
}

void hs_run(void) {
    while (!hs_the_world->ending) {
        if (hs_is_debugged() && hs_debug_turn())
            continue;
        hs_thread *thread = hs_the_world->current;
        if (thread->process->space != hs_own_space)
            hs_host_pass(thread->process->space);
        else if (thread->next == HS_NEXT_CALL_POINT &&
                 hs_start_is_reached(thread, hs_call_asks_for_choice(thread)))
            break;
        else
            step(thread);
    }
    hs_registers_put_away();
    hs_host_gather();
}
