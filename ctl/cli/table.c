/* SPDX-License-Identifier: Apache-2.0 */
/* The commands and their options. */
#include "ctl/cli/table.h"

#include "ctl/commands/commands.h"

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FROM(lowest) .min = (lowest), .max = UINT64_MAX

const hs_option hs_options[HS_OPTION_COUNT] = {
    [HS_OPTION_ALL] = {"all", NULL, "list every project, not only this folder"},
    [HS_OPTION_ALLOW_ENVIRONMENT_CHANGE] = {"allow-environment-change", NULL,
                                            "with --exact, go on although the C library has changed"},
    [HS_OPTION_BACKEND] = {"backend", "NAME", "the backend that the host must run, or a program's engine",
                           .choices = CHOICES("sim", "native", "wasm", "hermit", "auto")},
    [HS_OPTION_BUDGET_SECS] = {"budget-secs", "N", "stop after N seconds", FROM(1)},
    [HS_OPTION_BUDGET_STEPS] = {"budget-steps", "N", "stop after N steps of a model", FROM(1)},
    [HS_OPTION_BUNDLE_DIR] = {"bundle-dir", "DIR", "where bundles go", ".hairspring/bundles"},
    [HS_OPTION_CONFIG] = {"config", "FILE", "the file of targets", "hairspring.toml"},
    [HS_OPTION_CPUS] = {"cpus", "N", "limit the job to N cores' worth of time, such as 0.5"},
    [HS_OPTION_DB] = {"db", "FILE", "use this store, which has a daemon of its own"},
    [HS_OPTION_DETACH] = {"detach", NULL, "print the run's id and leave it running"},
    [HS_OPTION_ENGINE] = {"backend", "NAME", "the engine that runs a program",
                          .choices = CHOICES("auto", "native", "hermit")},
    [HS_OPTION_ENV] = {"env", "NAME[=VALUE]", "pass a variable to the program; may be repeated"},
    [HS_OPTION_EXACT] = {"exact", NULL, "follow the recorded choices only; do not search near them"},
    [HS_OPTION_FORMAT] = {"format", "FORMAT", "how to report", "text", CHOICES("text", "json")},
    [HS_OPTION_GDB] = {"gdb", NULL, "open gdb at the failure"},
    [HS_OPTION_GDB_ARG] = {"gdb-arg", "WORD", "pass an argument to gdb; may be repeated"},
    [HS_OPTION_GDB_SOCKET] = {"gdb-socket", "PATH", "wait for a debugger of your own on this Unix socket"},
    [HS_OPTION_HANG_IS_VIOLATION] = {"hang-is-violation", NULL, "count a trial that times out as a failure"},
    [HS_OPTION_HELP] = {"help", NULL, "print help", .letter = 'h'},
    [HS_OPTION_JOBS] = {"jobs", "N", "run N trials at once (default: one for each core)", .min = 1,
                        .max = 1024, .letter = 'j'},
    [HS_OPTION_JSON] = {"json", NULL, "print JSON, one object a line"},
    [HS_OPTION_LIMIT] = {"limit", "N", "list at most N", "20", FROM(1)},
    [HS_OPTION_MEMORY_MAX] = {"memory-max", "SIZE", "limit the job's memory, such as 512M or 4G"},
    [HS_OPTION_OUTPUT] = {"output", "FILE", "the file to write (required)", .letter = 'o'},
    [HS_OPTION_PATH] = {"path", "PATH", "let trials read a further file or folder; may be repeated"},
    [HS_OPTION_PIDS_MAX] = {"pids-max", "N", "limit the job's processes and threads", FROM(1)},
    [HS_OPTION_PROCESS_BACKEND] = {"process-backend", NULL, "check that this host can test programs"},
    [HS_OPTION_SEED] = {"seed", "N", "the seed, which decides the whole run", FROM(0)},
    [HS_OPTION_SEEDS] = {"seeds", "N", "compare seeds 1 to N", "8", .min = 1, .max = 1000},
    [HS_OPTION_STEPS] = {"steps", "N", "steps of a model to compare", "200", .min = 1, .max = 100000},
    [HS_OPTION_STOP_AT] = {"stop-at", "STEP", "debug from this step of the report; 0 is the start",
                           .max = UINT32_MAX},
    [HS_OPTION_SYSTEM] = {"system", NULL, "use the system service and its targets"},
    [HS_OPTION_TRIAL_TIMEOUT_SECS] = {"trial-timeout-secs", "N", "stop a trial after N seconds", FROM(1)},
    [HS_OPTION_TRIALS] = {"trials", "N", "stop after N trials", FROM(1)},
    [HS_OPTION_TRUST_COMMAND] = {"trust-command", NULL, "run what the bundle names without asking"},
    [HS_OPTION_VERSION] = {"version", NULL, "print the version", .letter = 'V'},
};

const hs_option_id hs_global_options[] = {
    HS_OPTION_CONFIG, HS_OPTION_DB, HS_OPTION_SYSTEM, HS_OPTION_HELP, HS_OPTION_VERSION, HS_OPTION_NONE,
};

/* These add to a target's definition, or replace a key of it. */
#define TARGET_OPTIONS                                                                                       \
    HS_OPTION_ENV, HS_OPTION_PATH, HS_OPTION_TRIAL_TIMEOUT_SECS, HS_OPTION_HANG_IS_VIOLATION,                \
        HS_OPTION_MEMORY_MAX, HS_OPTION_PIDS_MAX, HS_OPTION_CPUS

const hs_command hs_program = {
    .operands = "COMMAND",
    .summary = "Hairspring finds concurrency bugs, shrinks them and replays them exactly",
    .details = "Exit codes: 0 no failure found, 1 failure, 2 error, 3 inconclusive, 4 host unsuitable,\n"
               "130 interrupted. `hairspringctl help COMMAND` lists a command's options.",
    .examples = {{"test pubsub-buggy", "find the bug in a demo model"},
                 {"test -- ./queue_test", "look for a race in your own program"},
                 {"replay queue_test-1a2b3c4d.hairspring", "see the failure again"}},
};

const hs_command hs_commands[] = {
    {
        "test",
        "[TARGET...]",
        "Search for a failure, shrink it and write its bundle",
        "A TARGET is a name from the config file, a demo, or a model's .c or .so file.\n"
        "With no target and no command, every configured target is tested.\n"
        "All share one seed, which is random unless you give it.",
        .operands_max = SIZE_MAX,
        .guest = HS_GUEST_OPTIONAL,
        .options = {HS_OPTION_SEED, HS_OPTION_TRIALS, HS_OPTION_BUDGET_SECS, HS_OPTION_BUDGET_STEPS,
                    HS_OPTION_JOBS, HS_OPTION_FORMAT, HS_OPTION_BUNDLE_DIR, HS_OPTION_DETACH,
                    HS_OPTION_ENGINE, TARGET_OPTIONS},
        .examples = {{"test", "every target in hairspring.toml"},
                     {"test pubsub-buggy --seed 5", "a demo, the same way each time"},
                     {"test model.c", "compile a model and explore it"},
                     {"test --budget-secs 10 -- ./queue_test", "an unmodified program"}},
        .run = hs_command_test,
    },
    {
        "replay",
        "BUNDLE",
        "Run a recorded failure again",
        "BUNDLE is a file, - for standard input, or a stored hash. Exits 1 while the bug exists.\n"
        "If the program has changed, it searches near the recorded choices, and exits 0 if it finds\n"
        "nothing. A command in a bundle from elsewhere runs only with your consent.",
        .operands_min = 1,
        .operands_max = 1,
        .guest = HS_GUEST_OPTIONAL,
        .options = {HS_OPTION_EXACT, HS_OPTION_ALLOW_ENVIRONMENT_CHANGE, HS_OPTION_TRUST_COMMAND,
                    HS_OPTION_GDB, HS_OPTION_STOP_AT, HS_OPTION_GDB_ARG, HS_OPTION_GDB_SOCKET,
                    HS_OPTION_TRIALS, HS_OPTION_BUDGET_SECS, HS_OPTION_BUDGET_STEPS, HS_OPTION_JOBS,
                    HS_OPTION_FORMAT, HS_OPTION_BUNDLE_DIR, TARGET_OPTIONS},
        .examples = {{"replay bug.hairspring", "from a file"},
                     {"replay bug.hairspring --gdb", "open gdb at the failure"},
                     {"replay bug.hairspring --gdb --stop-at 1", "or at the first preemption"},
                     {"replay - < ci.log", "from a log that holds the bundle"},
                     {"replay bug.hairspring -- ./queue_test", "on a command of your choice"}},
        .run = hs_command_replay,
    },
    {
        "exec",
        "",
        "Run a program once, deterministically",
        "Its output and its exit status are passed through; a signal gives 128 plus its number.\n"
        "Its standard input is empty. The seed is 1 unless you give it.",
        .guest = HS_GUEST_REQUIRED,
        .options = {HS_OPTION_SEED, HS_OPTION_ENGINE, TARGET_OPTIONS},
        .examples = {{"exec --seed 7 -- ./queue_test", "the same run each time"}},
        .run = hs_command_exec,
    },
    {
        "doctor",
        "[TARGET...]",
        "Check that a target is deterministic, or what this host can do",
        "Each seed runs twice, and the first difference is shown. With no target and no command,\n"
        "it checks the host instead, and says how to mend what is missing.",
        .operands_max = SIZE_MAX,
        .guest = HS_GUEST_OPTIONAL,
        .options = {HS_OPTION_SEEDS, HS_OPTION_STEPS, HS_OPTION_BACKEND, HS_OPTION_PROCESS_BACKEND,
                    TARGET_OPTIONS},
        .examples = {{"doctor", "this host"},
                     {"doctor model.c", "a model"},
                     {"doctor -- ./queue_test", "a program"}},
        .run = hs_command_doctor,
    },
    {
        "init",
        "",
        "Write a starter config file",
        .guest = HS_GUEST_OPTIONAL,
        .examples = {{"init", "with a demo target"}, {"init -- ./queue_test --small", "with your program"}},
        .run = hs_command_init,
    },
    {
        "targets",
        "",
        "List the targets",
        .options = {HS_OPTION_JSON},
        .examples = {{"targets --config ci.toml", "those of another file"}},
        .run = hs_command_targets,
    },
    {
        "results",
        "",
        "List this project's runs, newest first",
        .options = {HS_OPTION_LIMIT, HS_OPTION_ALL, HS_OPTION_JSON},
        .examples = {{"results --all --limit 5", "the last five runs of any project"}},
        .run = hs_command_results,
    },
    {
        "failures",
        "",
        "List this project's failures, newest first",
        .options = {HS_OPTION_LIMIT, HS_OPTION_ALL, HS_OPTION_JSON},
        .examples = {{"failures --json", "for a script"}},
        .run = hs_command_failures,
    },
    {
        "show",
        "ID",
        "Print the report of a stored run or failure",
        .operands_min = 1,
        .operands_max = 1,
        .options = {HS_OPTION_JSON},
        .examples = {{"show run_0123456789abcdef", "an id from `results` or `failures`"}},
        .run = hs_command_show,
    },
    {
        "bundle show",
        "HASH",
        "Print a stored bundle",
        .operands_min = 1,
        .operands_max = 1,
        .examples = {{"bundle show 1a2b3c4d", "the first 8 digits are enough"}},
        .run = hs_command_bundle_show,
    },
    {
        "bundle export",
        "HASH",
        "Write a stored bundle to a file",
        .operands_min = 1,
        .operands_max = 1,
        .options = {HS_OPTION_OUTPUT},
        .examples = {{"bundle export 1a2b3c4d -o bug.hairspring", "to send to a colleague"}},
        .run = hs_command_bundle_export,
    },
    {
        "cancel",
        "ID",
        "Cancel a queued or running run",
        .operands_min = 1,
        .operands_max = 1,
        .examples = {{"cancel run_0123456789abcdef", "one that `test --detach` started"}},
        .run = hs_command_cancel,
    },
    {
        "status",
        "",
        "Say whether the daemon is running, and how busy it is",
        .options = {HS_OPTION_JSON},
        .examples = {{"status --system", "the system service"}},
        .run = hs_command_status,
    },
    {
        "shutdown",
        "",
        "Stop the daemon and cancel its runs",
        .examples = {{"shutdown --db ci.db", "the daemon of that store"}},
        .run = hs_command_shutdown,
    },
    {0},
};
