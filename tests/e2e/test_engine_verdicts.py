# SPDX-License-Identifier: Apache-2.0
"""What the native engine calls a failure, a pass and neither; and that its snapshots change nothing."""

import socket
import threading

import pytest
from guests import build, build_main
from harness import NEEDS_ENGINE, NEEDS_PLAIN_ENGINE, SANITIZED

pytestmark = NEEDS_ENGINE

NOTHING = "static void *nothing(void *unused) { return unused; }"
RUN_A_THREAD = "pthread_t t; pthread_create(&t, NULL, nothing, NULL); pthread_join(t, NULL);"


def test_a_failing_default_schedule_is_said_to_need_no_preemption(hs):
    program = build_main(hs, 'puts("no config"); return 9;')
    report = hs.run("test", "--", program, expect=1).stdout
    assert "fails with no preemption" in report
    assert "no config" in report


def test_a_single_schedule_is_a_warning_before_the_pass(hs):
    outcome = hs.outcome("--trials", 30, "--", build_main(hs, "return 0;"), expect=0)
    assert outcome["distinct_schedules"] == 1
    assert "schedule" in outcome["warnings"][0]


def test_data_varies_even_with_one_thread(hs):
    program = build_main(hs, "unsigned char byte; getentropy(&byte, 1); return byte == 77;")
    assert hs.outcome("--seed", 1, "--", program, expect=1)["trials"] > 1


def test_a_hidden_file_is_named_with_its_mend(hs):
    hidden = hs.home / "settings.ini"
    hidden.write_text("x")
    program = build_main(hs, "return open(argv[1], O_RDONLY) < 0;")
    error = hs.outcome("--", program, hidden, expect=3)["error"]
    assert str(hidden) in error
    assert "--path" in error
    hs.outcome("--trials", 3, "--path", hidden, "--", program, hidden, expect=0)
    hs.outcome("--", program, hs.home / "absent.ini", expect=1)
    hidden.chmod(0)  # showing it would not help
    hs.outcome("--", program, hidden, expect=1)


def test_a_refused_connection_is_named(hs):
    body = """struct sockaddr_in to = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}};
        return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to) < 0;"""
    program = build_main(hs, body, above="#include <arpa/inet.h>")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        assert f"127.0.0.1:{port}" in hs.outcome("--", program, port, expect=3)["error"]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "body, reason, words",
    [
        ("syscall(SYS_ptrace, 0);", "unsupported", "ptrace"),
        ('__asm__("int $0x80");', "unsupported", "int"),
        ("for (int i = 0; i < 500; i++) if (fork() == 0) pause();", "pids_limit", "pids_max"),
        ("pthread_t t; for (;;) pthread_create(&t, NULL, (void *)pause, NULL);", "pids_limit", "pids_max"),
        ("for (int i = 0; i < 2000; i++) { char *volatile p = malloc(1 << 20); memset(p, 1, 1 << 20); }"
         "for (;;) sched_yield();", "memory_limit", "memory_max"),
        ('for (;;) puts("again and again and again and again");', "output_limit", "output"),
    ],
)  # fmt: skip
def test_what_cannot_be_rated_is_named(hs, body, reason, words):
    limits = ("--pids-max", 40, "--memory-max", "200M", "--trials", 2, "--jobs", 1)
    outcome = hs.outcome(*limits, "--", build_main(hs, body), expect=3)
    assert [row["reason"] for row in outcome["unrated"]] == [reason]
    assert words in outcome["error"]


LIVELOCK = """
static volatile int ready, waiting;
static void *announce(void *unused) { if (!waiting) ready = 1; return unused; }
static void *await(void *unused) { waiting = 1; while (!ready) usleep(1); return unused; }
"""
RUN_LIVELOCK = """pthread_t a, b; pthread_create(&a, NULL, announce, NULL);
    pthread_create(&b, NULL, await, NULL); pthread_join(b, NULL);"""


def test_an_endless_trial_is_a_failure_only_when_asked(hs):
    program = build_main(hs, RUN_LIVELOCK, above=LIVELOCK)
    outcome = hs.outcome("--seed", 1, "--trials", 8, "--", program, expect=None)
    assert outcome["failure"] is None
    assert outcome["unrated"][0]["reason"] == "timeout"

    target = f'kind = "process"\ncommand = ["{program}"]\nhang_is_violation = true\ntrial_timeout_secs = 1'
    hs.write("hairspring.toml", f"[target.live]\n{target}\n")
    failure = hs.outcome("--seed", 1, "live", expect=1)["failure"]
    assert (failure["kind"], failure["shrunk_len"]) == ("hang", 1)


@pytest.mark.parametrize(
    "guest, trials",
    [
        ("deadline", 500),
        ("busy_locks", 1),
        ("killed_locker", 600),
        ("terminated", 50),
        ("full_backlog", 3),
        ("closed_connect", 3),
    ],
)
def test_a_correct_program_is_not_failed(hs, guest, trials):
    program = hs.compile_guest(f"correct/{guest}.c")
    trials = min(trials, 50) if SANITIZED else trials
    assert hs.outcome("--seed", 1, "--trials", trials, "--", program, expect=0)["rated"] == trials


def test_a_long_sleep_takes_no_time_and_is_no_deadlock(hs):
    program = build_main(hs, 'time_t t = time(NULL); sleep(86400); printf("%ld", (time(NULL) - t) / 60);')
    assert hs.run("exec", "--", program, timeout=30).stdout == "1440"


def test_an_interval_timer_that_wakes_nobody_hides_no_deadlock(hs):
    program = build_main(hs, "signal(SIGALRM, SIG_IGN); ualarm(1000, 1000); pause();")
    assert "deadlock" in hs.run("exec", "--", program, expect=1).stderr


def test_exec_passes_on_a_fatal_signal_and_reports_a_deadlock(hs):
    hs.run("exec", "--", build_main(hs, "raise(SIGTERM);"), expect=128 + 15)
    assert "deadlock" in hs.run("exec", "--", build_main(hs, "pause();"), expect=1).stderr


def test_a_file_that_is_no_program_is_an_error(hs):
    hs.write("notes", "hello\n").chmod(0o755)
    assert "neither an x86-64 program nor a script" in hs.outcome("--", "./notes", expect=2)["error"]
    whole = (hs.dir / build_main(hs, "return 0;")).read_bytes()
    hs.write("cut", whole[:2000]).chmod(0o755)
    assert "./cut" in hs.run("test", "--", "./cut", expect=2).stdout.replace(str(hs.dir), ".")


@pytest.mark.parametrize("guest", ["memory_random", "memory_code", "threads", "processes", "instructions"])
def test_a_snapshot_gives_the_same_trial_as_a_cold_start(hs, guest):
    program = hs.compile_guest(f"calls/{guest}.c")
    trials = 30 if SANITIZED else 300  # a sanitized engine forks slowly
    assert hs.outcome("--seed", 1, "--trials", trials, "--", program, expect=0)["rated"] == trials
    hs.run("doctor", "--seeds", 5 if SANITIZED else 20, "--", program)


@pytest.mark.parametrize("in_place, pause_secs", [(False, 0.002), (True, 0.3)])
def test_doctor_names_a_host_file_that_changes(hs, in_place, pause_secs):
    path, done = hs.write("stamp.txt", "0"), threading.Event()

    def keep_changing():
        count = 0
        while not done.wait(pause_secs):
            count += 1
            if in_place:
                with path.open("r+") as file:
                    file.write(str(count % 10))
            else:
                hs.write("next.txt", str(count)).rename(path)

    writer = threading.Thread(target=keep_changing)
    writer.start()
    try:
        report = hs.run("doctor", "--seeds", 1000, "--", "cat", "stamp.txt", expect=1).stdout
    finally:
        done.set()
        writer.join()
    assert f"first run:  host file {path} has" in report
    assert "likely source: a file of the host changed" in report


@NEEDS_PLAIN_ENGINE
def test_a_sanitizer_in_the_program_reports_the_race(hs):
    hs.write(
        "freed.c",
        """#include <pthread.h>
        #include <stdlib.h>
        static int *volatile shared;
        static void *drop(void *unused) { int *old = shared; shared = NULL; free(old); return unused; }
        int main(int argc, char **argv) {
            pthread_t t;
            shared = calloc(1, sizeof *shared);
            pthread_create(&t, NULL, drop, NULL);
            int *copy = shared;
            if (copy && argc == 1) (void)*(volatile int *)copy;
            return pthread_join(t, NULL);
        }""",
    )
    program = build(hs, "freed.c", "-g", "-fsanitize=address,undefined")
    env = {"ASAN_OPTIONS": "print_legend=0", "UBSAN_OPTIONS": None}
    failure = hs.outcome("--seed", 1, "--", program, expect=1, env=env)["failure"]
    assert "heap-use-after-free" in failure["stderr"]
    assert hs.outcome("--trials", 200, "--", program, "fixed", expect=0, env=env)["rated"] == 200


def test_the_callers_stack_limit_changes_nothing(hs):
    program = build_main(hs, 'printf("%p", &argc);')
    unlimited = hs.run("-c", f"ulimit -s hard && hairspringctl exec -- {program}", program="/bin/bash")
    hs.run("shutdown")
    assert unlimited.stdout == hs.run("exec", "--", program).stdout


def test_each_plugin_runs_its_own_code(hs):
    """Both load at one address, in an order that changes from trial to trial."""
    for number in (1, 2):
        hs.write(f"plugin{number}.c", f"int number(void) {{ return {number}; }}")
        build(hs, f"plugin{number}.c", "-shared", "-fPIC")
    body = f"""{RUN_A_THREAD}
        unsigned char coin; getentropy(&coin, 1);
        for (int i = 0; i < 2; i++) {{
            int wanted = 1 + (coin >> i & 1);
            void *plugin = dlopen(wanted == 1 ? "./plugin1" : "./plugin2", RTLD_NOW);
            int (*number)(void) = dlsym(plugin, "number");
            if (number() != wanted) return 1;
            if (coin & 4) dlclose(plugin);
            if (coin & 4 && argc > 1) number();
        }}"""
    program = build_main(hs, body, above=f"#include <dlfcn.h>\n{NOTHING}")
    assert hs.outcome("--seed", 1, "--trials", 200, "--", program, expect=0)["rated"] == 200
    stale = hs.outcome("--seed", 1, "--", program, "call after unloading", expect=1)
    assert (stale["failure"]["kind"], stale["inconclusive"]) == ("signal", 0)


def test_choices_begin_after_start_up_when_that_saves_time(hs):
    """Like a runtime, it starts a thread, works long, opens the user's file, and only then races."""
    above = f"""{NOTHING}
        static volatile int count;
        static void *add(void *unused) {{ count = count + 1; return unused; }}"""
    body = f"""{RUN_A_THREAD}
        for (volatile int i = 0; i < 3000000; i++) continue;
        open("script.txt", O_RDONLY);
        pthread_create(&t, NULL, add, NULL); add(NULL); pthread_join(t, NULL);
        return count != 2;"""
    hs.write("script.txt", "")
    failure = hs.outcome("--seed", 1, "--", build_main(hs, body, above=above), expect=1)["failure"]
    assert "param.start=" in failure["bundle"]
    hs.run("replay", "-", input=failure["bundle"], expect=1)


def test_a_childs_earlier_crash_is_not_blamed_for_the_programs_own(hs):
    body = "if (fork() == 0) abort();\nwait(NULL);\nreturn *(volatile int *)8;"
    failure = hs.outcome("--seed", 1, "--", build_main(hs, body), expect=1)["failure"]
    assert failure["stack"]["state"] == "dies of SIGSEGV"


def test_a_private_mapping_shows_later_writes_after_a_snapshot_too(hs):
    body = f"""{RUN_A_THREAD}
        int fd = open("file", O_RDWR | O_CREAT, 0644);
        write(fd, "a", 1);
        volatile char *view = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
        return *view != 'a' || pwrite(fd, "b", 1, 0) != 1 || *view != 'b';"""
    program = build_main(hs, body, above=NOTHING)
    assert hs.outcome("--seed", 1, "--trials", 8, "--", program, expect=0)["rated"] == 8
