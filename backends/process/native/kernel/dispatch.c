/* SPDX-License-Identifier: Apache-2.0 */
/* Looks system calls up in the table. */
#include "backends/process/native/kernel/dispatch.h"

#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/world.h"

typedef struct row {
    long (*handler)(hs_call *call);
    bool is_answered;
    long answer;
    bool is_refused;
} row;

static const row rows[] = {
#define EMULATED(number, name) [number] = {hs_sys_##name},
#define ANSWERED(number, name, result) [number] = {NULL, true, result},
#define REFUSED(number, name, result) [number] = {NULL, true, result, true},
#define UNSUPPORTED(number, name) [number] = {NULL},
#include "backends/process/native/kernel/calls.def"
};

/* The guest's kernel is of a fixed age, so it has never heard of a number that the table lacks. */
long hs_call_run(hs_call *call) {
    const char *name = hs_call_name(call->number);
    if (!name)
        return -ENOSYS;
    const row *found = &rows[call->number];
    if (found->handler)
        return found->handler(call);
    if (found->is_refused)
        hs_the_world->refused_call = name;
    return found->is_answered ? found->answer : hs_unsupported("the system call %s", name);
}
