/* SPDX-License-Identifier: Apache-2.0 */
/* The first that applies decides: what we could not rate, a property, a violation line, a deadlock,
 * the status, the history. */
#include "backends/process/native/verdict.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>

#include "backends/process/native/cluster/fault.h"
#include "backends/process/native/cluster/operations.h"
#include "backends/process/native/files/files.h"
#include "backends/process/native/files/usage.h"
#include "backends/process/native/guest/inbox.h"
#include "backends/process/native/io/network.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/output.h"
#include "backends/process/native/kernel/signal_state.h"
#include "backends/process/native/schedule/queue.h"
#include "backends/process/native/story/places.h"
#include "backends/process/native/story/report.h"
#include "backends/search/violation.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

#define SET(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

static const char *function_of(json_object *described) {
    return hs_get_text(hs_get(described, "location"), "function", "?");
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* By the set of functions that wait, since which thread plays which part depends on the schedule. */
static void name_deadlock(hs_trial_result *result) {
    HS_AUTO_TEXTS char **functions = NULL;
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link) {
        HS_AUTO_VALUE json_object *described = hs_story_thread(thread);
        arrput(functions, hs_strdup(function_of(described)));
    }
    size_t count = arrlenu(functions);
    HS_ASSERT(count > 0);
    qsort(functions, count, sizeof *functions, compare_texts);

    size_t used = (size_t)SET(result->identity, "deadlock:%s", functions[0]);
    for (size_t i = 1; i < count && used < sizeof result->identity; i++)
        if (strcmp(functions[i], functions[i - 1]) != 0)
            used += (size_t)snprintf(result->identity + used, sizeof result->identity - used, ", %s",
                                     functions[i]);
    if (count == 1)
        SET(result->message, "deadlock: the only thread left waits for ever");
    else
        SET(result->message, "deadlock: %s %zu threads wait for ever", count == 2 ? "the" : "all", count);
}

static void name_signal(const hs_ending *ending, hs_trial_result *result) {
    HS_AUTO_VALUE json_object *described = hs_story_thread(ending->thread);
    HS_AUTO_FREE char *where = hs_story_where(described);
    const char *name = hs_signal_name(WTERMSIG(ending->wait_status));
    SET(result->identity, "signal:%s in %s", name, function_of(described));
    SET(result->message, "the program died of %s%s", name, where);
}

/* Which of a group's machines it was depends on the seed. */
static void name_machine(hs_trial_result *result) {
    HS_AUTO_FREE char *identity = hs_strdup(result->identity);
    HS_AUTO_FREE char *deed = hs_strdup(hs_text_after(result->message, "the program") ?: "");
    SET(result->identity, "%s on %s", identity, hs_get_text(hs_here()->setup, "group", ""));
    SET(result->message, "%s%s", hs_here()->role == HS_MACHINE_FINAL ? "the final check" : hs_here()->name,
        deed);
}

static void name_slow_cluster(hs_trial_result *result) {
    const hs_machine *busiest = hs_here();
    HS_EACH_MACHINE(machine)
        busiest = machine->ticks > busiest->ticks ? machine : busiest;
    result->unrated = HS_UNRATED_TIMEOUT;
    SET(result->message,
        "trial_timeout_secs ran out after %.3f s of virtual time, in which %s used %.3f s of CPU time",
        (double)hs_elapsed_ns() / HS_NS_PER_SECOND, busiest->name,
        (double)busiest->ticks * HS_TICK_NS / HS_NS_PER_SECOND);
}

static void name_hang(bool hang_is_violation, hs_trial_result *result) {
    if (hs_the_options.cluster) {
        name_slow_cluster(result);
        return;
    }
    if (hang_is_violation) {
        SET(result->identity, "hang");
        SET(result->message, "the program did not end within the trial timeout");
        return;
    }
    result->unrated = HS_UNRATED_TIMEOUT;
    SET(result->message, "the program %s; if it must always end, set hang_is_violation",
        hs_the_world->ticks > hs_the_options.ticks_max ? "ran far longer than in any trial that ended"
                                                       : "did not end within the trial timeout");
}

static void judge(bool hang_is_violation, hs_trial_result *result) {
    const hs_ending *ending = hs_the_world->ending;
    if (ending->kind == HS_ENDING_UNRATED) {
        result->unrated = ending->unrated;
        SET(result->message, "%s", ending->message);
    } else if (ending->kind == HS_ENDING_HANG) {
        name_hang(hang_is_violation, result);
    } else if (hs_inbox_name_failure(result) || hs_output_find_violation(result)) {
        /* The program has named the failure. */
    } else if (ending->kind == HS_ENDING_DEADLOCK) {
        name_deadlock(result);
    } else if (ending->kind == HS_ENDING_OVERDUE) {
        SET(result->identity, "%s", ending->identity);
        SET(result->message, "%s", ending->message);
    } else if (ending->wait_status != 0) {
        if (WIFSIGNALED(ending->wait_status))
            name_signal(ending, result);
        else
            hs_violation_name_exit(WEXITSTATUS(ending->wait_status), result);
        if (hs_the_options.cluster)
            name_machine(result);
    }
    result->verdict = result->unrated     ? HS_VERDICT_UNRATED
                      : *result->identity ? HS_VERDICT_VIOLATION
                                          : HS_VERDICT_PASS;
}

static json_object *make_detail(const hs_trial_result *result) {
    json_object *detail = hs_new_object();
    const hs_ending *ending = hs_the_world->ending;
    bool has_culprit =
        ending->wait_status != 0 || ending->kind == HS_ENDING_EVENT || hs_the_world->output->has_violation;
    hs_story_report(detail, result->verdict != HS_VERDICT_PASS && (has_culprit || !hs_the_options.cluster));
    hs_inbox_describe(detail);
    hs_output_report(detail);
    hs_files_report(detail);
    hs_network_report(detail);
    hs_chronicle_report(detail);
    return detail;
}

static int read_history_file(const char *path, char **ret, size_t *ret_size) {
    return hs_files_read_written(path, HS_TRIAL_HISTORY_BYTES_MAX, ret, ret_size);
}

static json_object *settle_history(const hs_judge *history_judge, hs_trial_result *result) {
    if (!history_judge->rules)
        return NULL;
    uint64_t now_ms = hs_clock_monotonic_ms(), deadline_ms = hs_the_options.deadline_ms;
    hs_trial_history trial = {
        .judge = history_judge,
        .ledger = hs_the_world->inbox ? &hs_inbox()->ledger : NULL,
        .read_file = read_history_file,
        /* A person at a debugger takes longer than any timeout. */
        .time_ms_max =
            hs_the_options.flags & HS_TRIAL_DEBUG ? UINT32_MAX : deadline_ms - HS_MIN(deadline_ms, now_ms),
        .explain = hs_the_options.flags & HS_TRIAL_EXPLAIN,
    };
    return hs_trial_history_settle(&trial, result);
}

void hs_verdict_reach(bool hang_is_violation, const hs_judge *history_judge, hs_trial_result *result) {
    hs_output_finish();
    judge(hang_is_violation, result);
    hs_inbox_settle(result);
    result->facts.syscalls = hs_the_world->calls;
    hs_faults_report(&result->facts);
    if (hs_the_options.cluster) {
        result->facts.virtual_ns = hs_elapsed_ns();
        result->facts.busy_ns = hs_schedule_busy_ns();
    }
    if (hs_the_world->ending->kind == HS_ENDING_EXIT)
        hs_trial_set_ending(result, hs_the_world->ending->wait_status);
    json_object *history = settle_history(history_judge, result);
    hs_operations_blame(history);
    if (hs_the_options.flags & (HS_TRIAL_EXPLAIN | HS_TRIAL_EVENTS))
        result->detail = make_detail(result);
    if (history) {
        hs_set(result->detail, "history", history);
        hs_set(result->detail, "stack", NULL); /* the thread that exited is not to blame */
    }
}
