/* SPDX-License-Identifier: Apache-2.0 */
/* Converts between true time, a machine's clocks and the guest's structures. */
#include "backends/process/native/kernel/clock.h"

#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/memory/guest.h"

/* Each data seed starts at its own moment of 1 January 2030, UTC, on a machine up for an hour. That is
 * after the dates of the user's files, which build tools compare with the clock. */
#define EPOCH_NS (UINT64_C(1893456000) * HS_NS_PER_SECOND)
#define DAY_NS (86400 * HS_NS_PER_SECOND)
#define MILLION 1000000
/* Starting again takes from one to two of these. */
#define BOOT_NS (10 * HS_NS_PER_SECOND)

/* A later time is as good as never, and would overflow. */
#define SECONDS_MAX (INT64_MAX / HS_NS_PER_SECOND)

enum {
    NS_PER_US = 1000
};

void hs_clock_boot(hs_machine_clock *clock, uint64_t data_seed) {
    clock->realtime_offset_ns = EPOCH_NS + hs_mix(data_seed) % DAY_NS - HS_UPTIME_NS;
}

uint64_t hs_clock_read(const hs_machine_clock *clock, uint64_t true_ns) {
    uint64_t passed_ns = true_ns - clock->true_ns;
    if (clock->gain_ppm != 0)
        passed_ns = (uint64_t)((__int128)passed_ns * (MILLION + clock->gain_ppm) / MILLION);
    return clock->local_ns + passed_ns;
}

uint64_t hs_clock_true_time(const hs_machine_clock *clock, uint64_t local_ns) {
    uint64_t passed_ns = local_ns - HS_MIN(local_ns, clock->local_ns);
    int64_t rate = MILLION + clock->gain_ppm;
    if (clock->gain_ppm != 0)
        passed_ns = (uint64_t)(((__int128)passed_ns * MILLION + rate - 1) / rate);
    return clock->true_ns + passed_ns;
}

void hs_clock_restart(hs_machine *machine) {
    hs_machine_clock *clock = &machine->clock;
    uint64_t uptime_ns = BOOT_NS + hs_fold(machine->id, machine->boots) % BOOT_NS;
    clock->realtime_offset_ns += hs_clock_read(clock, hs_the_world->now_ns) - uptime_ns;
    clock->local_ns = uptime_ns;
    clock->true_ns = hs_the_world->now_ns;
}

uint64_t hs_elapsed_ns(void) {
    return hs_the_world->now_ns - HS_UPTIME_NS;
}

uint64_t hs_now_ns(void) {
    return hs_clock_read(&hs_here()->clock, hs_the_world->now_ns);
}

uint64_t hs_realtime_ns(void) {
    return hs_now_ns() + hs_here()->clock.realtime_offset_ns;
}

uint64_t hs_deadline_after(uint64_t duration_ns) {
    return duration_ns < INT64_MAX - hs_now_ns() ? hs_now_ns() + duration_ns : HS_NEVER;
}

bool hs_clock_is_realtime(clockid_t clock) {
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM ||
           clock == CLOCK_TAI;
}

bool hs_clock_is_monotonic(clockid_t clock) {
    return clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_MONOTONIC_COARSE ||
           clock == CLOCK_BOOTTIME || clock == CLOCK_BOOTTIME_ALARM;
}

int hs_clock_check_timed(clockid_t clock) {
    if (clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_REALTIME_COARSE)
        return -EOPNOTSUPP;
    if (clock == CLOCK_REALTIME_ALARM || clock == CLOCK_BOOTTIME_ALARM)
        return -EPERM;
    return hs_clock_is_realtime(clock) || hs_clock_is_monotonic(clock) ? 0 : -EINVAL;
}

uint64_t hs_deadline_at(clockid_t clock, uint64_t time_ns) {
    if (time_ns == HS_NEVER || !hs_clock_is_realtime(clock))
        return time_ns;
    return time_ns - HS_MIN(time_ns, hs_here()->clock.realtime_offset_ns);
}

void hs_call_set_deadline(hs_call *call, clockid_t clock, bool absolute, uint64_t time_ns) {
    call->deadline_ns = absolute ? hs_deadline_at(clock, time_ns) : hs_deadline_after(time_ns);
    call->follows_realtime = absolute && hs_clock_is_realtime(clock);
}

int hs_timespec_to_ns(const struct timespec *time, uint64_t *ret_ns) {
    if (time->tv_sec < 0 || (uint64_t)time->tv_nsec >= HS_NS_PER_SECOND)
        return -EINVAL;
    uint64_t seconds = (uint64_t)time->tv_sec;
    *ret_ns = seconds < SECONDS_MAX ? seconds * HS_NS_PER_SECOND + (uint64_t)time->tv_nsec : HS_NEVER;
    return 0;
}

struct timespec hs_timespec_from_ns(uint64_t time_ns) {
    return (struct timespec){(time_t)(time_ns / HS_NS_PER_SECOND), (long)(time_ns % HS_NS_PER_SECOND)};
}

int hs_timeval_to_ns(const struct timeval *time, uint64_t *ret_ns) {
    if ((uint64_t)time->tv_usec >= HS_NS_PER_SECOND / NS_PER_US)
        return -EINVAL;
    return hs_timespec_to_ns(&(struct timespec){time->tv_sec, time->tv_usec * NS_PER_US}, ret_ns);
}

struct timeval hs_timeval_from_ns(uint64_t time_ns) {
    struct timespec exact = hs_timespec_from_ns(time_ns);
    return (struct timeval){exact.tv_sec, exact.tv_nsec / NS_PER_US};
}

int hs_guest_read_time(uint64_t address, uint64_t *ret_ns) {
    struct timespec time;
    int r = HS_GUEST_GET(address, time);
    return r < 0 ? r : hs_timespec_to_ns(&time, ret_ns);
}
