/* SPDX-License-Identifier: Apache-2.0 */
/* The names of the system calls. */
#include "backends/process/native/kernel/call.h"

static const char *const names[] = {
#define UNSUPPORTED(number, name) [number] = #name,
#define EMULATED(number, name) [number] = #name,
#define ANSWERED(number, name, result) [number] = #name,
#define REFUSED(number, name, result) [number] = #name,
#include "backends/process/native/kernel/calls.def"
};

const char *hs_call_name(long number) {
    return (unsigned long)number < HS_COUNT(names) ? names[number] : NULL;
}
