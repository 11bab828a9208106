# SPDX-License-Identifier: Apache-2.0
"""What the vectors cannot show: counts across threads and forks, and the cases of single languages."""

import json
from collections import Counter

import pytest
import sdks
from harness import SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="the SDKs are built alike in the plain stage")


def events_of(project, *command):
    sdks.run(project, *command, HAIRSPRING_CHANNEL="channel")
    return [json.loads(line.partition(" ")[2]) for line in (project / "channel").read_text().splitlines()]


# Four threads evaluate 5,000 times each, and then both sides of a fork do once.
FORKERS = {
    "c": """
        #include <hairspring.h>
        #include <pthread.h>
        #include <sys/wait.h>
        #include <unistd.h>
        static void check(void) { HS_ALWAYS(true, "a", ""); hs_work(2); }
        static void *repeat(void *unused) { for (int i = 0; i < 5000; i++) check(); return unused; }
        int main(void) {
            pthread_t threads[4];
            for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, repeat, NULL);
            for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
            fork(), wait(NULL), check();
        }
    """,
    "rust": """
        extern "C" { fn fork() -> i32; fn wait(status: usize) -> i32; }
        fn check() { hairspring_sdk::always!(true, "a"); hairspring_sdk::work(2); }
        fn main() {
            let threads = [(); 4].map(|_| std::thread::spawn(|| (0..5000).for_each(|_| check())));
            threads.into_iter().for_each(|thread| thread.join().unwrap());
            unsafe { fork(); wait(0) };
            check();
        }
    """,
    "python": """if True:
        import os, sys, threading, hairspring
        sys.setswitchinterval(1e-6)
        def check(): hairspring.always(True, "a"); hairspring.work(2)
        threads = [threading.Thread(target=lambda: [check() for _ in range(5000)]) for _ in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        os.fork() and os.wait()
        check()
    """,
}


@pytest.mark.parametrize("language", [sdks.case(language) for language in FORKERS])
def test_each_evaluation_is_counted_once(hs, clone, language):
    totals = Counter()
    for event in events_of(hs.dir, *sdks.build(clone, language, hs.dir, FORKERS[language])):
        totals[event["kind"]] += event.get("ops", event.get("count", 1))
    assert (totals["assert"], totals["work"]) == (20002, 40004)


# As a daemon does, each closes its descriptors and opens a file that takes the lowest number.
DAEMONS = {
    "c": """
        #include <fcntl.h>
        #include <hairspring.h>
        #include <unistd.h>
        int main(void) {
            for (int fd = 3; fd < 1024; fd++) close(fd);
            HS_ALWAYS(creat("data", 0666) < 0, "a", "");
        }
    """,
    "rust": """
        extern "C" { fn close(fd: i32) -> i32; }
        fn main() {
            (3..1024).for_each(|fd| unsafe { close(fd); });
            let data = std::fs::File::create("data");
            hairspring_sdk::always!(data.is_err(), "a");
        }
    """,
    "python": """if True:
        import os, hairspring
        os.closerange(3, 1024)
        data = open("data", "w")
        hairspring.always(data.closed, "a")
    """,
}


@pytest.mark.parametrize("language", [sdks.case(language) for language in DAEMONS])
def test_a_failure_is_heard_after_the_program_closes_its_descriptors(hs, clone, language):
    events = events_of(hs.dir, *sdks.build(clone, language, hs.dir, DAEMONS[language]))
    assert [event["ok"] for event in events if event["kind"] == "assert"] == [False]
    assert (hs.dir / "data").read_text() == ""


def test_cpp_declares_from_templates_inline_functions_and_libraries(tmp_path):
    (tmp_path / "part.c").write_text(
        '#include <hairspring.h>\nvoid part(void) { HS_REACHABLE("part", ""); }\n'
    )
    (tmp_path / "main.cpp").write_text("""
        #include <hairspring.h>
        extern "C" void part();
        template <class T> void generic(T value) { HS_ALWAYS(value > 0, "generic", "", value); }
        inline void shared() { HS_REACHABLE("shared", ""); }
        int main(int argc, char **) {
            generic(argc);
            if (argc > 5) shared(), part(), [] { HS_UNREACHABLE("lambda", ""); }();
        }
    """)
    flags = ["-O2", "-Wall", "-Wextra", "-Wpedantic", "-Werror", *sdks.c_flags(tmp_path)]
    sdks.run(tmp_path, "cc", "-shared", "-fPIC", "-o", "libpart.so", "part.c", *flags)
    sdks.run(tmp_path, "c++", "-std=c++11", "main.cpp", "./libpart.so", *flags)
    assert sorted((event["kind"], event["id"]) for event in events_of(tmp_path, "./a.out")) == [
        ("assert", "generic"),
        *(("declare", id) for id in ("generic", "lambda", "part", "shared")),
    ]


def test_python_sends_the_repr_of_what_json_cannot_hold(hs, clone):
    source = "import hairspring\nfor data in float('nan'), {(1, 2): 3}, [b'x']: hairspring.event('a', data)"
    events = events_of(hs.dir, *sdks.build(clone, "python", hs.dir, source))
    assert [event["data"] for event in events] == ["nan", "{(1, 2): 3}", ["b'x'"]]


def test_python_shows_values_that_are_not_integers(hs, clone):
    source = "import hairspring\nhairspring.always(True, 'a', '', 7, 0.5, None, 'x' * 10**6)"
    (event,) = events_of(hs.dir, *sdks.build(clone, "python", hs.dir, source))
    assert event["details"] == [7, "0.5", "None", "'" + "x" * 511]


@pytest.mark.parametrize("language", [sdks.case("go")])
def test_go_declares_a_package_variable_at_its_line(hs, clone, language):
    kinds = ["Always", "AlwaysOrUnreachable", "Sometimes", "Reachable", "Unreachable"]
    variables = "".join(f'var v{kind} = hairspring.{kind}("{kind}", "")\n' for kind in kinds)
    source = f'package main\nimport "hairspring"\n{variables}func main() {{}}\n'
    places = [event["loc"] for event in events_of(hs.dir, *sdks.build(clone, language, hs.dir, source))]
    assert [(place["file"], place["line"]) for place in places] == [
        (str(hs.dir / "main.go"), line) for line in range(3, 8)
    ]
