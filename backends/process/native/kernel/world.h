/* SPDX-License-Identifier: Apache-2.0 */
/* The simulated world: its processes and threads, and everything else that a trial may change.
 * All of it lives in the world arena. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "backends/process/native/cpu/registers.h"
#include "backends/process/native/kernel/call.h"
#include "backends/process/native/kernel/waitq.h"
#include "backends/process/native/memory/arena.h"
#include "backends/search/trial.h"
#include "protocol/base/rng.h"

/* What every guest is told about its machine, whatever the host is. */
enum {
    HS_GUEST_CPUS = 4,
    HS_GUEST_UID = 1000,
    HS_GUEST_GID = 1000,
    HS_GUEST_INIT_PID = 1,
    HS_GUEST_STARTER_PID = 99, /* the first process's parent */
    HS_GUEST_FIRST_PID = 100,
    HS_GUEST_FILES_MAX = 65536,
    HS_THREAD_NAME_BYTES = 16,
};
#define HS_GUEST_MEMORY_BYTES (8 * HS_GIB)
#define HS_GUEST_HOST_NAME "hairspring"

#define HS_NS_PER_SECOND UINT64_C(1000000000)
#define HS_NS_PER_MS UINT64_C(1000000)

/* The true time at which a world begins. */
#define HS_UPTIME_NS (3600 * HS_NS_PER_SECOND)

typedef struct hs_space hs_space;
typedef struct hs_process hs_process;

/* See timer.h. All zeroes is a stopped timer. */
typedef struct hs_timer {
    TAILQ_ENTRY(hs_timer) link;
    uint64_t deadline_ns;
    uint64_t due_ns;            /* the same in true time */
    struct hs_machine *machine; /* NULL if the deadline is in true time too */
    bool running;
    bool follows_realtime; /* for its owner to set: the deadline is a date */
    bool repeats;          /* likewise: it starts itself again for ever */
    void (*fire)(struct hs_timer *timer);
} hs_timer;

typedef struct hs_signal_queue {
    uint64_t numbers; /* a bit for each signal in infos */
    HS_VECTOR(siginfo_t) infos;
} hs_signal_queue;

/* As the kernel lays it out. */
typedef struct hs_signal_action {
    uint64_t handler;
    uint64_t flags;
    uint64_t restorer;
    uint64_t mask;
} hs_signal_action;

typedef enum hs_thread_state {
    HS_THREAD_RUNNABLE,
    HS_THREAD_BLOCKED,
    HS_THREAD_EXITED,
} hs_thread_state;

/* What a thread does when it next runs. */
typedef enum hs_thread_next {
    HS_NEXT_CODE,       /* takes its signals, and goes on from rip */
    HS_NEXT_PAST_POINT, /* runs the instruction at rip without counting its point again */
    HS_NEXT_CALL_POINT, /* counts the point before the system call in call */
    HS_NEXT_CALL,       /* makes, or makes again, the system call in call */
    HS_NEXT_LAUNCH,     /* loads the image that call holds; its space may have no host yet */
} hs_thread_next;

typedef struct hs_futex_wait {
    TAILQ_ENTRY(hs_thread) link;
    bool queued;
    uint64_t key[2];
    uint32_t bitset;
    int owner_tid;    /* of a lock that inherits priority, or 0 */
    bool is_orphaned; /* that owner has died */
} hs_futex_wait;

/* All zeroes is the usual. */
typedef struct hs_priority {
    int nice;
    int policy;
    uint16_t io;
    uint8_t barred_cpus;
} hs_priority;

struct hs_thread {
    TAILQ_ENTRY(hs_thread) link; /* among all that have not exited, oldest first */
    hs_process *process;
    int tid;
    char name[HS_THREAD_NAME_BYTES]; /* as prctl sets it */
    hs_thread_state state;
    hs_thread_next next;
    bool is_parked; /* it could run, if its machine were not paused */
    uint64_t ticks;
    hs_priority priority;

    hs_call call;
    const char *waits_for;
    struct hs_thread_waiter *waiters;
    hs_timer timeout;
    hs_futex_wait futex;
    uint64_t clear_tid_address;
    uint64_t robust_list_address;

    uint64_t signal_mask;
    uint64_t mask_before_call;
    bool mask_is_temporary;
    stack_t signal_stack;
    hs_signal_queue signals;
    uint64_t others_signals; /* of its process's pending ones, those that another thread is to take */

    struct hs_runner *runner; /* the scheduler's record */
    hs_registers registers;
};

struct hs_process {
    TAILQ_ENTRY(hs_process) link;
    struct hs_machine *machine;
    int pid;
    int group_id;
    int session_id;
    hs_process *parent; /* NULL for the first, and for orphans */
    int parent_tid;     /* of the parent's thread that it belongs to */
    bool has_called_exec;
    size_t thread_count;
    hs_space *space;
    struct hs_files *files; /* descriptors, working directory and umask */

    char *program;   /* absolute path */
    char *arguments; /* each ends in a NUL, as in /proc/self/cmdline */
    size_t arguments_size;
    size_t environment_size; /* the environment follows the arguments */
    struct rlimit limits[RLIM_NLIMITS];
    uint64_t ticks;
    uint64_t children_ticks; /* of those that it has waited for */
    bool has_no_new_privileges;
    bool is_undumpable;

    hs_signal_action actions[NSIG - 1];
    hs_signal_queue signals;
    LIST_HEAD(, hs_alarm) alarms;

    bool exited;
    int wait_status;
    int exit_signal;
    bool has_faulted; /* an instruction of its own is what ends it */
    int killed_by;    /* the signal that a pending SIGKILL stands for, or 0 */
    int parent_death_signal;
    int is_subreaper;
    bool holds_parent;    /* a vfork child that has not yet called exec or exited */
    hs_waitq child_queue; /* woken when a child exits or calls exec */
};

typedef struct hs_world {
    TAILQ_HEAD(, hs_thread) threads;
    TAILQ_HEAD(, hs_process) processes; /* zombies too */
    TAILQ_HEAD(, hs_thread) futex_waiters;
    TAILQ_HEAD(hs_timers, hs_timer) timers; /* soonest first */
    LIST_HEAD(, hs_pipe) fifos;             /* those that are open */
    hs_waitq signal_queue;                  /* woken, with POLLIN, whenever a signal is sent */
    hs_waitq exit_queue;                    /* likewise whenever a process exits */
    hs_thread *current;
    hs_process *first_process; /* NULL in a cluster, and once the trial has outlived it */
    TAILQ_HEAD(, hs_machine) machines;
    struct hs_machine *machine;     /* see hs_here */
    const struct hs_course *course; /* NULL if the trial ends with its first process */
    LIST_HEAD(, hs_host) hosts;
    struct hs_host *root_host;
    pid_t baton_holder;
    size_t task_count; /* threads and zombies */
    int next_id;

    uint64_t now_ns; /* the true time, from which each machine's clocks derive */
    uint64_t ticks;
    uint64_t calls; /* system calls that have ended */
    uint64_t trace_hash;
    const char *refused_call; /* the latest; see calls.def */
    bool concurrent;          /* a second thread or process has been asked for */
    bool racing;              /* the trial's start has been reached; see start.h */
    uint64_t concurrent_since_ns;

    struct hs_ending *ending; /* NULL until the trial is over */
    struct hs_output *output;
    struct hs_schedule *schedule;
    struct hs_starts *starts;
    struct hs_story *story;
    struct hs_inbox_state *inbox; /* these two are of guest/, and NULL until first used */
    struct hs_chooser *chooser;
    struct hs_file_system *file_system; /* of files/ */
    struct hs_refusals *refusals;       /* of io/; NULL until first used */
    struct hs_injector *injector;       /* these are of cluster/, and NULL unless used */
    struct hs_chronicle *chronicle;
    struct hs_cluster_state *cluster;
} hs_world;

extern hs_world *hs_the_world;

/* What is asked of the trial under way. It does not change while the guest runs, so host processes
 * simply inherit it. */
typedef struct hs_options {
    unsigned flags; /* HS_TRIAL_... */
    uint64_t start;
    uint64_t ticks_max;
    uint64_t deadline_ms; /* on the host's clock */
    size_t tasks_max;
    const char *project;
    struct hs_trail *trail;
    bool keeps_operations;
    json_object *setup;
    json_object *cluster; /* that part of it; NULL for a process target */
    hs_faults faults;
} hs_options;
extern hs_options hs_the_options;

/* Empties the world arena and starts a world with no machine in it. */
void hs_world_boot(void);

/* Adds a word to the hash of everything that has happened. */
static inline void hs_world_trace(uint64_t word) {
    hs_the_world->trace_hash = hs_fold(hs_the_world->trace_hash, word);
}

/* NULL if there is none. A zombie is found. */
hs_process *hs_process_find(int pid);
hs_thread *hs_thread_find(int tid);
