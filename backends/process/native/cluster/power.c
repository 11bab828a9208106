/* SPDX-License-Identifier: Apache-2.0 */
/* Stops and pauses machines. */
#include "backends/process/native/cluster/power.h"

#include "backends/process/native/files/disk.h"
#include "backends/process/native/guest/inbox.h"
#include "backends/process/native/io/names.h"
#include "backends/process/native/io/tcp.h"
#include "backends/process/native/kernel/output.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/kernel/wait.h"

static void finish_stopping(hs_machine *machine) {
    hs_output_end_lines(machine, true);
    if (machine->lacks_power) {
        hs_disk_lose_power(machine);
        hs_names_lose_power(machine);
        machine->segments = NULL;
    }
    machine->is_stopping = false;
    hs_the_world->course->stopped(machine);
}

void hs_machine_kill(hs_machine *machine) {
    machine->is_stopping = true;
    hs_machine_resume(machine);
    hs_process *process;
    TAILQ_FOREACH(process, &hs_the_world->processes, link)
        if (process->machine == machine && !process->exited)
            hs_signal_process(process, &(siginfo_t){.si_signo = SIGKILL});
    if (machine->process_count == 0)
        finish_stopping(machine);
}

void hs_machine_lose_power(hs_machine *machine) {
    machine->lacks_power = true;
    hs_tcp_forget(machine);
    hs_machine_kill(machine);
}

void hs_machine_pause(hs_machine *machine) {
    machine->is_paused = true;
}

void hs_machine_resume(hs_machine *machine) {
    machine->is_paused = false;
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link) {
        if (thread->process->machine == machine && thread->is_parked) {
            thread->is_parked = false;
            hs_wake(thread);
        }
    }
}

bool hs_machine_bears_exit(hs_process *process, int wait_status) {
    hs_machine *machine = process->machine;
    if (machine->is_stopping)
        hs_inbox_excuse(process->pid);
    if (process != machine->process)
        return true;
    bool ends_itself = !machine->is_stopping;
    if (ends_itself && !(hs_the_world->course && hs_the_world->course->exited(machine, wait_status)))
        return false;
    if (machine->process_count == 1)
        hs_output_end_lines(machine, !ends_itself);
    if (machine->process == process)
        machine->process = NULL;
    if (hs_the_world->first_process == process)
        hs_the_world->first_process = NULL;
    return true;
}

void hs_machine_note_exit(hs_machine *machine) {
    if (--machine->process_count == 0 && machine->is_stopping)
        finish_stopping(machine);
}
