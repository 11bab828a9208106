/* SPDX-License-Identifier: Apache-2.0 */
/* Each phase begins the next, from its timer or from a check's exit. */
#include "backends/process/native/cluster/course.h"

#include <arpa/inet.h>
#include <sys/wait.h>

#include "backends/process/native/cluster/boot.h"
#include "backends/process/native/cluster/fault.h"
#include "backends/process/native/cluster/power.h"
#include "backends/process/native/cluster/state.h"
#include "backends/process/native/cluster/timetable.h"
#include "backends/process/native/files/disk.h"
#include "backends/process/native/guest/choices.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/host.h"
#include "backends/process/native/kernel/process.h"
#include "backends/process/native/kernel/signal_state.h"
#include "backends/process/native/kernel/timer.h"
#include "backends/process/native/schedule/schedule.h"
#include "backends/process/native/schedule/strategy.h"
#include "protocol/base/alloc.h"

#define READY_INTERVAL_NS (100 * HS_NS_PER_MS)
#define RESTART_DELAY_NS HS_NS_PER_SECOND

/* No two machines were switched on at the same moment. */
#define UPTIME_SPREAD_NS (1000 * HS_NS_PER_SECOND)

static uint64_t setting(const char *key) {
    return hs_get_u64(hs_the_options.cluster, key, 0);
}

static void end_phase_after(const char *key, void (*next)(hs_timer *timer)) {
    hs_the_cluster()->phase.fire = next;
    hs_timer_start_after(&hs_the_cluster()->phase, setting(key));
}

static void announce(const char *phase) {
    hs_chronicle_add(NULL, "phase", true, phase);
}

/* Whether there are any. */
static bool start_all(hs_machine_role role) {
    bool has_any = false;
    HS_EACH_MACHINE(machine) {
        if (machine->role == role && !hs_the_world->ending) {
            hs_machine_start(machine, machine->setup);
            has_any = true;
        }
    }
    return has_any;
}

static void give_up(const char *identity, const char *what) {
    hs_end_overdue(identity, "%s within %g s of virtual time (check_timeout_secs)", what,
                   (double)setting("check_timeout_ns") / HS_NS_PER_SECOND);
}

static void give_up_on_final(hs_timer *timer) {
    give_up("final_timeout", "the final check did not end");
}

static void give_up_on_ready(hs_timer *timer) {
    give_up("not_ready", "the cluster was not ready");
}

static void check(hs_timer *timer) {
    HS_EACH_MACHINE(machine)
        if (machine->role == HS_MACHINE_CLIENT && machine->process_count > 0)
            hs_machine_kill(machine);
    end_phase_after("check_timeout_ns", give_up_on_final);
    if (start_all(HS_MACHINE_FINAL))
        announce("the final check begins");
    else
        hs_end_trial(HS_ENDING_EXIT, 0);
}

static void heal(hs_timer *timer) {
    HS_EACH_MACHINE(machine)
        machine->open_faults = 0;
    hs_timetable_end();
    announce("the time for faults is over");
    end_phase_after("settle_ns", check);
}

static void work(void) {
    hs_cluster_state *cluster = hs_the_cluster();
    announce("the cluster is ready");
    hs_the_world->racing = true;
    hs_schedule_begin();
    hs_strategy_begin(&cluster->recipe);
    if (cluster->draws)
        hs_choices_begin(&cluster->recipe.answers, cluster->seed);
    hs_faults_begin(cluster->seed, cluster->draws);
    HS_EACH_MACHINE(machine) {
        hs_disk_settle(machine);
        if (machine->role == HS_MACHINE_NODE && hs_get_bool(machine->setup, "faults"))
            machine->open_faults = hs_the_options.faults.kinds;
    }
    end_phase_after("duration_ns", heal);
    hs_timetable_begin(setting("duration_ns"));
    start_all(HS_MACHINE_CLIENT);
}

static void restart(hs_timer *timer) {
    hs_machine *machine = HS_CONTAINER(timer, hs_machine, restart);
    if (machine->role == HS_MACHINE_NODE)
        hs_cluster_restart(machine);
    else
        hs_machine_start(machine, machine->setup);
}

static void tell_exit(const hs_machine *machine, int wait_status, bool is_notable) {
    HS_AUTO_FREE char *words = WIFSIGNALED(wait_status)
                                   ? hs_format("dies of %s", hs_signal_name(WTERMSIG(wait_status)))
                                   : hs_format("exits with status %d", WEXITSTATUS(wait_status));
    hs_chronicle_add(machine, "machine", is_notable, words);
}

static bool is_restarted(const hs_machine *machine, int wait_status) {
    return machine->role == HS_MACHINE_NODE && hs_get_bool(machine->setup, "restart") &&
           !hs_signal_is_crash(wait_status);
}

static bool exited(hs_machine *machine, int wait_status) {
    bool restarts = is_restarted(machine, wait_status) || hs_disk_excuses(machine, wait_status);
    tell_exit(machine, wait_status,
              machine->role == HS_MACHINE_NODE || (wait_status && machine->role != HS_MACHINE_READY));
    if (restarts) {
        hs_timer_start_after(&machine->restart, RESTART_DELAY_NS);
        hs_machine_kill(machine);
    } else if (machine->role == HS_MACHINE_READY && wait_status != 0) {
        hs_timer_start_after(&machine->restart, READY_INTERVAL_NS);
    } else if (machine->role == HS_MACHINE_READY) {
        work();
    } else {
        return wait_status == 0 && machine->role != HS_MACHINE_FINAL;
    }
    return true;
}

static void stopped(hs_machine *machine) {
    if (machine->role == HS_MACHINE_NODE)
        hs_cluster_restart(machine);
}

static void add_machine(json_object *setup, uint64_t data_seed) {
    hs_machine *machine = hs_machine_new(hs_get_text(setup, "name", ""), data_seed);
    machine->setup = setup;
    machine->role = (hs_machine_role)hs_get_u64(setup, "role", 0);
    machine->address = inet_addr(hs_get_text(setup, "address", ""));
    machine->restart.fire = restart;
    machine->clock.local_ns = hs_fold(data_seed, machine->id) % UPTIME_SPREAD_NS;
    machine->clock.realtime_offset_ns -= machine->clock.local_ns;
}

void hs_cluster_boot(const hs_trial_request *request, const hs_recipe *recipe, bool draws) {
    static const hs_course course = {.exited = exited, .stopped = stopped};
    hs_cluster_state *cluster = hs_the_world->cluster = HS_WORLD_NEW(hs_cluster_state);
    *cluster = (hs_cluster_state){.seed = request->seed,
                                  .data_seed = request->data_seed,
                                  .draws = draws,
                                  .recipe = *recipe,
                                  .latency_ns = setting("latency_ns")};
    TAILQ_INIT(&cluster->planned);
    TAILQ_INIT(&cluster->under_way);
    hs_the_world->course = &course;
    hs_the_world->concurrent = true;
    hs_host_boot(hs_space_new(0));
    HS_VALUE_FOREACH(setup, hs_get(hs_the_options.cluster, "machines"))
        add_machine(setup, request->data_seed);

    hs_the_world->machine = TAILQ_FIRST(&hs_the_world->machines);
    start_all(HS_MACHINE_NODE);
    end_phase_after("check_timeout_ns", give_up_on_ready);
    if (start_all(HS_MACHINE_READY) || hs_the_world->ending)
        return;
    cluster->may_serve_udp = true; /* no node has run yet, to show whether it does */
    work();
}
