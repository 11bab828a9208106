/* SPDX-License-Identifier: Apache-2.0 */
/* `recover` runs once the command is over, however that came about. Without it, the command runs again if a
 * fault cut it short. */
#include "backends/process/native/cluster/recovery.h"

#include "backends/process/native/cluster/boot.h"
#include "backends/process/native/cluster/fault.h"
#include "backends/process/native/cluster/power.h"
#include "backends/process/native/files/disk.h"
#include "backends/process/native/files/open.h"
#include "backends/process/native/kernel/output.h"

static json_object *recover(void) {
    return hs_get(hs_the_options.setup, "recover");
}

static bool exited(hs_machine *machine, int wait_status) {
    bool is_recovering = recover() && machine->boots > 1;
    if (is_recovering || (wait_status != 0 && !hs_disk_excuses(machine, wait_status)))
        return false;
    if (wait_status != 0)
        hs_chronicle_add(machine, "machine", true, "the program gives up after the disk's error");
    /* Nothing tests a program harder: it has made all its promises. */
    if (machine->boots == 1)
        hs_fault_hasten(machine, HS_FAULT_POWER_LOSS);
    if (hs_fault_offer(machine, HS_FAULT_POWER_LOSS, &(uint64_t){0})) {
        hs_fault_fired(machine, HS_FAULT_POWER_LOSS, "the power fails just after the program exits");
        hs_machine_lose_power(machine);
    } else if (recover() || wait_status != 0) {
        hs_machine_kill(machine);
    }
    return machine->is_stopping;
}

static void stopped(hs_machine *machine) {
    hs_output *output = hs_the_world->output;
    if (machine->boots == 1)
        output->first_boot_bytes = output->streams[0].count;
    if (recover() || hs_disk_has_failed(machine)) {
        machine->open_faults &= HS_FAULT_BIT(HS_FAULT_POWER_LOSS);
        hs_disk_make_room(machine);
    }
    hs_chronicle_add(NULL, "phase", false, recover() ? "recover starts" : "the program starts again");
    hs_process *process = hs_machine_start(machine, recover() ?: hs_the_options.setup);
    if (process && recover())
        hs_files_give_input(process, output->streams[0].items, output->first_boot_bytes);
}

void hs_recovery_boot(hs_machine *machine) {
    static const hs_course course = {exited, stopped};
    machine->open_faults = hs_the_options.faults.kinds;
    if (machine->open_faults)
        hs_the_world->course = &course;
}
