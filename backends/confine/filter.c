/* SPDX-License-Identifier: Apache-2.0 */
/* Loads a filter that the build compiled. */
#include "backends/confine/filter.h"

#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol/base/containers.h"

int hs_filter_load(hs_filter filter, pid_t pid, hs_error *err) {
    struct sock_fprog program = hs_filter_programs[filter];
    HS_AUTO_ARRAY struct sock_filter *code = NULL;
    HS_APPEND(code, program.filter, program.len);
    HS_FOREACH(instruction, code)
        if (instruction->k == HS_FILTER_PID_MARK)
            instruction->k = (uint32_t)pid;
    program.filter = code;
    /* Without SPEC_ALLOW, kernels before 5.16 slow a filtered process down by a tenth or more. */
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) < 0)
        return hs_error_set(err, -errno, "load the seccomp filter");
    return 0;
}
