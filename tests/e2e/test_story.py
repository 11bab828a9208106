# SPDX-License-Identifier: Apache-2.0
"""What a failure's report says, for each kind of program, and what replay says after an edit."""

import json
import os
import re
import shutil
import subprocess

import pytest
from guests import RACES, build, build_race, go_version
from harness import NEEDS_ENGINE, PLAIN_ONLY, REPOSITORY

pytestmark = NEEDS_ENGINE
NEEDS_GO = pytest.mark.skipif(not shutil.which("go"), reason="go is not installed")


TILL = """
#include <pthread.h>
static _Atomic int cash = 1;
static void *clerk(void *unused) {
    if (cash > 0)
        cash--;
    return unused;
}
int main(void) {
    pthread_t clerks[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&clerks[i], 0, clerk, 0);
    for (int i = 0; i < 2; i++)
        pthread_join(clerks[i], 0);
    return cash < 0;
}
"""


def find(hs, *command):
    """The failure, and the report that its replay prints."""
    failure = hs.outcome("--seed", 1, "--", *command, expect=1)["failure"]
    hs.write("found.hairspring", failure["bundle"])
    return failure, replay(hs, 1)


def replay(hs, expect, *flags):
    return hs.run("replay", "found.hairspring", *flags, expect=expect).stdout


def test_each_thread_has_a_column_and_each_step_its_line(hs):
    _, report = find(hs, build_race(hs, "handshake.c", "-g"))
    steps = re.findall(
        r"^    \d\. ( *)(thread \d) .* at handshake.c:(\d+);.*\n *> (.*)", report, re.MULTILINE
    )
    assert [(len(indent), name) for indent, name, *_ in steps] == [(0, "thread 1"), (4, "thread 2")] * 3
    lines = (RACES / "handshake.c").read_text().splitlines()
    assert all(lines[int(number) - 1].strip() == text for *_, number, text in steps)
    assert "at the failure:\n    thread 1: dies of SIGABRT\n       at ask (handshake.c:16)\n" in report
    assert "libc" not in report


@pytest.mark.parametrize("flag", ["-g", "-s"])
def test_an_ordinary_exit_shows_nothing_of_how_a_program_starts_and_ends(hs, flag):
    hs.write("till.c", TILL)
    failure, report = find(hs, build(hs, "till.c", flag))
    assert failure["identity"] == "exit:1"
    assert not re.search("_exit|_start|pread64|called from", report), report


def test_a_source_file_that_was_edited_since_the_build_is_not_quoted(hs):
    program = build_race(hs, "null_handle.c", "-g")
    assert "> if (copy" in find(hs, program)[1]
    later = (hs.dir / program).stat().st_mtime + 5
    os.utime(hs.dir / "null_handle.c", (later, later))
    report = replay(hs, 1)
    assert "null_handle.c:10" in report
    assert "> if (copy" not in report


def enter_by_link(hs, command):
    """Runs a build as a shell would that came to the project by a link, and returns the link."""
    link = hs.root / "link"
    link.symlink_to(hs.dir)
    subprocess.run(command, shell=True, cwd=link, env=os.environ | {"PWD": str(link)}, check=True)
    return link


def test_a_build_by_way_of_a_link_is_named_and_quoted(hs):
    source = hs.write("bank.c", (REPOSITORY / "docs/examples/bank/bank.c").read_text())
    link = enter_by_link(hs, "cc -g -O1 -pthread -o bank bank.c")
    assert bytes(link) in (hs.dir / "bank").read_bytes()
    inside = {"cwd": link, "env": {"PWD": str(link)}}
    failure = hs.outcome("--seed", 1, "--", "./bank", expect=1, **inside)["failure"]
    assert str(link) not in json.dumps(failure)
    for step in failure["steps"]:
        place = step["location"]
        assert place["file"] == "bank.c"
        assert place["source"] == source.read_text().splitlines()[place["line"] - 1].strip()
        assert place in step["frames"]

    hs.write("found.hairspring", failure["bundle"])
    quote = f"> {failure['steps'][0]['location']['source']}"
    assert quote in replay(hs, 1)
    assert quote in hs.run("replay", "found.hairspring", expect=1, **inside).stdout

    later = (hs.dir / "bank").stat().st_mtime + 5
    os.utime(source, (later, later))
    assert quote not in replay(hs, 1)
    os.utime(source, (0, 0))

    # Neither the project's bank.c nor one outside the sandbox is known to be the program's.
    link.unlink()
    link.mkdir()
    shutil.copy2(source, link)
    report = replay(hs, 1)
    assert f"{link}/bank.c" in report
    assert quote not in report


def test_an_assertion_built_by_way_of_a_link_is_named_from_the_project(hs):
    hs.write("main.c", '#include "hairspring.h"\nint main(void) { HS_ALWAYS(0, "id", "never"); }\n')
    sdk = REPOSITORY / "protocol/sdk/c"
    enter_by_link(hs, f'cc -pthread -I "{sdk}" -o main "$PWD/main.c" "{sdk}/hairspring.c"')
    outcome = hs.outcome("--seed", 1, "--", "./main", expect=1)
    place = outcome["failure"]["property"]["location"]
    assert (place["file"], place["line"]) == ("main.c", 2)
    assert "never" in place["source"]
    assert [row["guest"]["loc"]["file"] for row in outcome["properties"]] == ["main.c"]


def test_a_violations_stack_is_taken_when_its_line_is_written(hs):
    failure, _ = find(hs, build_race(hs, "ledger.c", "-g"))
    assert failure["stack"]["location"]["function"] == "withdraw"
    assert "HAIRSPRING_VIOLATION" in failure["stack"]["location"]["source"]


def test_a_crash_under_a_wrapper_has_its_stack(hs):
    failure, report = find(hs, "sh", "-c", build_race(hs, "null_handle.c", "-g") + "; exit $?")
    assert failure["identity"] == "exit:139"
    assert re.search(r"of process \d+: dies of SIGSEGV\n +at use \(null_handle.c:10\)", report)


def build_go(hs, source, *flags):
    hs.write("go.mod", "module example.com/shelf\n\ngo 1.18\n")
    hs.write("shelf_test.go", source)
    command = ["go", "test", "-c", "-vet=off", "-o", "shelf", *flags]
    subprocess.run(command, cwd=hs.dir, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
    return "./shelf"


@NEEDS_GO
@pytest.mark.parametrize("flags", [[], ["-trimpath", "-buildmode=pie"]])
def test_a_stripped_go_test_is_told_by_its_own_tables(hs, flags):
    source = (RACES / "shelf_test.go").read_text()
    failure, report = find(hs, build_go(hs, source, "-ldflags=-s -w", *flags))
    assert not failure["notes"]
    lines = source.splitlines()
    own = [f for step in failure["steps"] for f in step["frames"] if not f["library"]]
    assert all(frame["file"].endswith("shelf_test.go") for frame in own)
    assert any(
        f["function"].startswith("runtime.") and f["line"]
        for step in failure["steps"]
        for f in step["frames"]
    )
    assert "runtime.futex" not in report

    # Before Go 1.21, no way leads from the system stack back to the goroutine.
    if go_version() >= (1, 21):
        assert any(f["function"].endswith("[...]).fill") and "BUG" in lines[f["line"] - 1] for f in own), own
        # Go's own traceback is the reference.
        expected = re.findall(r"^(example\S+)\(.*\)\n\t\S+:(\d+)", failure["stderr"], re.MULTILINE)
        ours = [(f["function"], str(f["line"])) for f in failure["stack"]["frames"] if not f["library"]]
        assert ours == expected
        assert "CRASH" in lines[failure["stack"]["location"]["line"] - 1]


CLAIMS = """
import os, sys, threading
won = []
def claim():
    if not os.path.exists("claim"):
        os.close(os.open("claim", os.O_CREAT))
        won.append(1)
threads = [threading.Thread(target=claim) for _ in range(2)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
sys.exit(len(won) - 1)
"""


def test_an_interpreter_is_told_by_its_system_calls_wherever_it_is_installed(hs):
    with open("/usr/bin/python3", "rb") as interpreter:
        hs.write("tools/bin/python3", interpreter.read()).chmod(0o755)
    hs.write("claims.py", CLAIMS)
    failure, report = find(hs, "tools/bin/python3", "claims.py")
    assert not failure["notes"]
    assert len(set(re.findall(r'(thread \d): \w+\("claim"\) = ENOENT', report))) == 2, report
    assert "called from" not in report


@pytest.mark.skipif(not shutil.which("javac"), reason="javac is not installed")
@PLAIN_ONLY
def test_a_runtimes_threads_go_by_name_and_idle_ones_share_a_line(hs):
    body = 'new Thread(() -> Runtime.getRuntime().halt(3), "cashier").start();'
    hs.write("Shop.java", f"class Shop {{ public static void main(String[] words) {{ {body} }} }}")
    subprocess.run(["javac", "Shop.java"], cwd=hs.dir, check=True)
    failure, report = find(hs, "java", "-cp", ".", "Shop")
    assert not failure["notes"]
    assert any("(cashier)" in thread["name"] for thread in failure["threads"])
    assert re.search(r"\(.*\) and \d+ more: each waits .*, in futex", report)
    assert len(report.splitlines()) < len(failure["threads"])


def addresses(hs, program):
    rows = subprocess.run(["nm", program], cwd=hs.dir, capture_output=True, text=True, check=True).stdout
    return {name: at for at, name in re.findall(r"^(\w+) [tbd] (\w+)$", rows, re.MULTILINE)}


# Moves the code and the variables that follow it.
PADDING = '__asm__(".pushsection .text; .skip 9000; .data; .skip 9000; .bss; .skip 9000; .popsection");\n'


@pytest.mark.parametrize("source", ["null_handle.c", "lost_update.c", "handshake.c"])
def test_replay_after_every_address_has_moved(hs, source):
    program = build_race(hs, source, "-g")
    failure, _ = find(hs, program)
    before = addresses(hs, program)

    text = PADDING + (RACES / source).read_text()
    hs.write(source, text)
    build(hs, source, "-g", "-O1", "-no-pie")
    after = addresses(hs, program)
    assert before.keys() & after.keys()
    assert not before.items() & after.items()
    assert replay(hs, 1).splitlines()[-1].startswith("reproduced: it still fails, by other choices")

    hs.write(source, text.replace("read_variant(argc, argv);", "fixed = 1;"))
    build(hs, source, "-g", "-O1", "-no-pie")
    assert replay(hs, 0, "--trials", 3000).endswith("NOT reproduced: no longer found in 3000 trials\n")

    hs.write(source, text.replace("read_variant(argc, argv);", "return 7;"))
    build(hs, source, "-g")
    assert failure["identity"] != "exit:7"
    assert "NOT reproduced, but it fails in another way" in replay(hs, 1)


@NEEDS_GO
@PLAIN_ONLY
def test_replay_after_a_go_program_is_edited(hs):
    source = (RACES / "shelf_test.go").read_text()
    find(hs, build_go(hs, source))
    build_go(hs, source, "-gcflags=all=-l")
    assert replay(hs, 1).splitlines()[-1].startswith("reproduced: it still fails")
    raised, filled = "\tatomic.StoreInt32(&s.full, 1)\n", "\ts.first = new(T) // BUG\n"
    build_go(hs, source.replace(raised + filled, filled + raised))
    assert "no longer found in 1000 trials" in replay(hs, 0, "--trials", 1000)


def test_a_process_keeps_its_name_in_the_step_at_which_it_ends(hs):
    script = "echo a >>f & echo b >>f & echo c >>f & wait; { read x; read y; read z; } <f; [ $x$y$z != acb ]"
    hs.write("été", f"#!/bin/sh\n{script}\n").chmod(0o755)
    failures = [hs.outcome("--seed", seed, "--", "./été", expect=1)["failure"] for seed in range(1, 5)]
    assert {failure["target"] for failure in failures} == {"ete"}
    labels = [step["label"] for failure in failures for step in failure["steps"] if " ends;" in step["label"]]
    assert labels and all(re.match(r"process \d+ \(été\) ends", label) for label in labels), labels
