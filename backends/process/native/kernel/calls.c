/* SPDX-License-Identifier: Apache-2.0 */
/* Looks system calls up in the table. */
#include "backends/process/native/kernel/calls.h"

#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/world.h"

typedef struct row {
    const char *name;
    long (*handler)(hs_call *call);
    bool is_answered;
    long answer;
    bool is_refused;
} row;

static const row rows[] = {
#define EMULATED(number, name) [number] = {#name, hs_sys_##name},
#define ANSWERED(number, name, result) [number] = {#name, NULL, true, result},
#define REFUSED(number, name, result) [number] = {#name, NULL, true, result, true},
#define UNSUPPORTED(number, name) [number] = {#name},
#include "backends/process/native/kernel/calls.def"
};

const char *hs_call_name(long number) {
    return (unsigned long)number < HS_COUNT(rows) ? rows[number].name : NULL;
}

/* The guest's kernel is of a fixed age, so it has never heard of a number that the table lacks. */
long hs_call_run(hs_call *call) {
    if (!hs_call_name(call->number))
        return -ENOSYS;
    const row *found = &rows[call->number];
    if (found->handler)
        return found->handler(call);
    if (found->is_refused)
        hs_the_world->refused_call = found->name;
    return found->is_answered ? found->answer : hs_unsupported("the system call %s", found->name);
}
