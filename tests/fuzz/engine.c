/* SPDX-License-Identifier: Apache-2.0 */
/* The linker puts two functions from here in the place of the engine's. */
#include "tests/fuzz/engine.h"

#include "backends/process/native/cluster/boot.h"
#include "backends/process/native/cpu/cpu.h"
#include "backends/process/native/files/files.h"
#include "backends/process/native/files/open.h"
#include "backends/process/native/files/tree.h"
#include "backends/process/native/kernel/output.h"
#include "backends/process/native/memory/regions.h"
#include "backends/process/native/memory/space.h"
#include "backends/process/native/schedule/queue.h"
#include "backends/search/channel.h"
#include "tests/fuzz/harness.h"

static hs_backing program = {.path = "/program"};

__typeof__(hs_files_open_program) open_program __asm__("__wrap_hs_files_open_program");
int leave_faults_alone(hs_error *err) __asm__("__wrap_hs_fault_init");

int open_program(hs_process *process, int folder_fd, const char *path, int flags, hs_node **held,
                 hs_backing *ret) {
    *held = hs_node_ref(hs_root());
    *ret = program;
    return 0;
}

int leave_faults_alone(hs_error *err) {
    return 0;
}

static void start_engine(void) {
    static hs_trail trail;
    hs_the_options = (hs_options){.project = "/", .tasks_max = 1, .trail = &trail};
    hs_error err;
    HS_ASSERT(hs_arenas_init(&err) == 0 && hs_cpu_init(&err) == 0 && hs_files_init(&err) == 0);
}

hs_thread *hs_fuzz_load(const uint8_t *bytes, size_t size) {
    if (hs_own_space)
        hs_space_unmap(0, HS_ADDRESS_END);
    else
        start_engine();
    program.fd = hs_fuzz_file(bytes, size);
    program.size = size;
    program.identity++;

    hs_world_boot();
    hs_output_boot();
    hs_schedule_boot();
    (void)hs_machine_new(HS_GUEST_HOST_NAME, 0);
    hs_image *image = HS_WORLD_NEW(hs_image);
    hs_error err;
    return hs_process_boot(program.path, image, &err) < 0 || hs_the_world->ending ? NULL
                                                                                  : hs_the_world->current;
}
