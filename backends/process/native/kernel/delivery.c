/* SPDX-License-Identifier: Apache-2.0 */
/* A signal enters its handler, or ends the process. */
#include "backends/process/native/kernel/delivery.h"

#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/process.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/kernel/signal_frame.h"

static bool can_take(const hs_thread *thread, int number) {
    return !hs_signal_is_blocked(thread, number) && !hs_signal_is_ignored(thread->process, number);
}

static void act(hs_thread *thread, const siginfo_t *info) {
    int number = info->si_signo;
    hs_signal_action *action = &thread->process->actions[number - 1];
    hs_world_trace((uint64_t)number);
    if (hs_signal_is_ignored(thread->process, number))
        return;
    if (action->handler == (uint64_t)SIG_DFL) {
        if (hs_signal_stops(number))
            hs_unsupported("stopping a process with %s", hs_signal_name(number));
        else
            hs_process_exit(thread->process, thread->process->killed_by ?: number);
        return;
    }

    if (hs_signal_enter(thread, info, action) < 0) {
        if (number == SIGSEGV || !can_take(thread, SIGSEGV))
            hs_process_exit(thread->process, SIGSEGV);
        else
            hs_signal_thread(thread, &(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL});
        return;
    }
    uint64_t itself = action->flags & SA_NODEFER ? 0 : hs_signal_bit(number);
    hs_signal_set_mask(thread, thread->signal_mask | action->mask | itself);
    if (action->flags & SA_RESETHAND)
        action->handler = (uint64_t)SIG_DFL;
}

void hs_signal_fault(hs_thread *thread, int number, int code, uint64_t address) {
    siginfo_t info = {.si_signo = number, .si_code = code};
    info.si_addr = (void *)address;
    thread->process->has_faulted =
        !can_take(thread, number) || thread->process->actions[number - 1].handler == (uint64_t)SIG_DFL;
    if (thread->process->has_faulted)
        hs_process_exit(thread->process, number);
    else
        act(thread, &info);
}

void hs_signal_deliver(hs_thread *thread) {
    siginfo_t info;
    while (thread->state != HS_THREAD_EXITED && !hs_the_world->ending && hs_signal_take_next(thread, &info))
        act(thread, &info);
    if (thread->mask_is_temporary)
        hs_signal_set_mask(thread, thread->mask_before_call);
    thread->mask_is_temporary = false;
}

long hs_sys_rt_sigreturn(hs_call *call) {
    if (hs_signal_leave(call->thread) < 0)
        hs_signal_fault(call->thread, SIGSEGV, SI_KERNEL, 0);
    return HS_NO_RETURN;
}
