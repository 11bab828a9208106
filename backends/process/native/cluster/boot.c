/* SPDX-License-Identifier: Apache-2.0 */
/* Makes machines, and starts the first process of each boot. */
#include "backends/process/native/cluster/boot.h"

#include <fcntl.h>
#include <inttypes.h>
#include <xxhash.h>

#include "backends/process/native/cluster/episode.h"
#include "backends/process/native/cluster/fault.h"
#include "backends/process/native/files/files.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/host.h"
#include "backends/process/native/kernel/process.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/memory/regions.h"
#include "backends/process/native/schedule/schedule.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

hs_machine *hs_machine_new(const char *name, uint64_t data_seed) {
    hs_machine *machine = hs_the_world->machine = HS_WORLD_NEW(hs_machine);
    machine->name = name;
    machine->id = XXH3_64bits(name, strlen(name));
    TAILQ_INSERT_TAIL(&hs_the_world->machines, machine, link);
    hs_machine_seed(hs_the_options.cluster ? hs_fold(data_seed, machine->id) : data_seed);
    hs_clock_boot(&machine->clock, data_seed);
    return machine;
}

static const char *home_in(const hs_strings *environment) {
    const char *home = NULL;
    for (size_t at = 0; !home && at < environment->count; at += strlen(environment->items + at) + 1)
        home = hs_text_after(environment->items + at, "HOME=");
    return home;
}

/* Gives a process with no parent its files, and opens program for it to load. */
static int open_program(hs_process *process, const char *program, hs_image *image, hs_error *err) {
    int r = hs_files_boot(process, hs_get_text(hs_the_options.setup, "cwd", "/"),
                          home_in(&image->environment), err);
    if (r < 0)
        return r;
    r = hs_image_open(image, process, AT_FDCWD, program, 0);
    const char *cause = hs_image_explain(image, r);
    if (cause)
        return hs_error_say(err, r, "run %s: %s", program, cause);
    return r < 0 ? hs_error_set(err, r, "run %s", program) : 0;
}

int hs_process_boot(const char *program, hs_image *image, hs_error *err) {
    hs_space *space = hs_space_new(HS_GUEST_FIRST_PID);
    hs_host_boot(space);
    hs_process *process = hs_the_world->first_process = hs_here()->process = hs_process_new(NULL, space);
    hs_thread *thread = hs_the_world->current = hs_thread_new(process, NULL);
    hs_here()->boots = 1;
    int r = open_program(process, program, image, err);
    if (r == 0 && (r = hs_image_load(image, thread)) < 0)
        hs_error_set(err, r, "run %s", program);
    return hs_the_world->ending ? 0 : r;
}

static void add_variable(hs_image *image, char *setting) {
    hs_strings_add(&image->environment, setting);
    free(setting);
}

static hs_image *new_image(const hs_machine *machine, json_object *command) {
    hs_image *image = HS_WORLD_NEW(hs_image);
    HS_VALUE_FOREACH(word, hs_get(command, "arguments"))
        hs_strings_add(&image->arguments, hs_value_text(word));
    HS_VALUE_FOREACH(setting, hs_get(machine->setup, "environment"))
        hs_strings_add(&image->environment, hs_value_text(setting));
    HS_VALUE_FOREACH(setting, hs_get(hs_the_options.setup, "environment"))
        if (!hs_text_after(hs_value_text(setting), "HAIRSPRING_PROC=") &&
            !hs_text_after(hs_value_text(setting), "HAIRSPRING_BOOT="))
            hs_strings_add(&image->environment, hs_value_text(setting));
    add_variable(image, hs_format("HAIRSPRING_BOOT=%" PRIu64, machine->boots));
    add_variable(image, hs_format("HAIRSPRING_PROC=p%d", hs_the_world->next_id));
    return image;
}

static void free_image(hs_call *call) {
    hs_image_free(call->held);
}

static hs_process *start_here(hs_machine *machine, json_object *command) {
    machine->boots++;
    if (machine->lacks_power)
        hs_clock_restart(machine);
    machine->lacks_power = false;
    hs_fault_over(machine, HS_FAULT_POWER_LOSS);
    hs_image *image = new_image(machine, command);
    hs_process *process = machine->process =
        hs_process_new(NULL, hs_space_new((uint64_t)hs_the_world->next_id));
    hs_error err;
    if (open_program(process, hs_get_text(command, "program", ""), image, &err) < 0) {
        hs_end_unrated(HS_UNRATED_UNSUPPORTED, "%s: %s", machine->name, err.message);
        return NULL;
    }
    if (hs_the_world->task_count >= hs_the_options.tasks_max) {
        hs_refuse_task();
        return NULL;
    }
    hs_thread *thread = hs_thread_new(process, NULL);
    thread->next = HS_NEXT_LAUNCH;
    thread->call.held = image;
    thread->call.release = free_image;
    hs_schedule_introduce(thread, hs_fold(machine->id, machine->boots));
    return process;
}

hs_process *hs_machine_start(hs_machine *machine, json_object *command) {
    hs_machine *caller = hs_here();
    hs_the_world->machine = machine;
    hs_process *process = start_here(machine, command);
    hs_the_world->machine = caller;
    return process;
}

void hs_machine_launch(hs_thread *thread) {
    hs_space_release_memory();
    thread->next = HS_NEXT_CODE;
    if (hs_image_load(thread->call.held, thread) < 0)
        hs_process_exit(thread->process, SIGSEGV);
    hs_call_end(&thread->call);
}

void hs_cluster_restart(hs_machine *node) {
    if (node->process_count > 0 || node->is_stopping || node->restart.running || hs_episodes_hold_down(node))
        return;
    hs_chronicle_add(node, "machine", true, "starts again");
    hs_machine_start(node, node->setup);
}
