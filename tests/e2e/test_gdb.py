# SPDX-License-Identifier: Apache-2.0
"""`replay --gdb`, with the real gdb in batch mode."""

import os
import re
import shutil
import signal
import subprocess

import daemons
import pytest
from guests import build_main, build_race
from harness import NEEDS_ENGINE, REPOSITORY

pytestmark = [NEEDS_ENGINE, pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")]

BUNDLE = "found.hairspring"


def record(hs, *command, flags=()):
    failure = hs.outcome("--seed", 1, *flags, "--", *command, expect=1)["failure"]
    hs.write(BUNDLE, failure["bundle"])
    return failure


def record_race(hs, source, *flags):
    return record(hs, build_race(hs, source, "-g", "-O0", *flags))


def gdb_options(hs, script, stop_at=None):
    hs.write("script.gdb", script.replace("; ", "\n") + "\n")
    stop = [] if stop_at is None else ["--stop-at", stop_at]
    return ["--gdb", *stop, "--gdb-arg=-batch", "--gdb-arg=-x", "--gdb-arg=script.gdb"]


def debug(hs, script, stop_at=None):
    """What gdb and replay print, after the report. A command that fails ends the script."""
    replay = hs.start("replay", BUNDLE, *gdb_options(hs, script, stop_at), stderr=subprocess.STDOUT)
    text = replay.communicate(timeout=180)[0]
    assert replay.returncode == 1, text
    assert "another course" not in text
    assert text.splitlines()[-1].startswith("reproduced: "), text
    return text[text.index("Reading symbols") :]


def printed(text):
    return re.findall(r"^\$\d+ = (.*)", text, re.MULTILINE)


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_a_crash_is_shown_before_the_process_dies(hs, flags):
    record_race(hs, "null_handle.c", *flags)
    text = debug(hs, "bt; print handle; print *copy; info threads; continue")
    assert re.search(r"#0 .* use \(.*\) at null_handle.c:10", text)
    assert printed(text) == ["(int * volatile) 0x0", "42"]
    assert "(the main thread, waits for " in text
    assert "terminated with signal SIGSEGV" in text


def test_a_deadlock_shows_where_each_thread_waits(hs):
    record_race(hs, "lock_order.c")
    text = debug(hs, "thread apply all bt")
    for place in ("insert .* at lock_order.c:9", "evict .* at lock_order.c:17", "run_both .*race.h:22"):
        assert re.search(place, text)


def test_a_false_assertion_stops_in_its_thread_with_the_recorded_choice(hs):
    hs.write("wire.h", (REPOSITORY / "tests/guests/events/wire.h").read_bytes())
    body = 'size = CHOOSE("size", 100); CHECK("always", "small", size < 42);'
    record(hs, build_main(hs, body, '#include "wire.h"\nvolatile int size;'))
    text = debug(hs, "bt; print size")
    assert re.search(r" main \(.*\) at program.c", text)
    assert printed(text) == ["42"]


def test_a_violation_stops_where_its_line_is_written(hs):
    record_race(hs, "ledger.c")
    text = debug(hs, "print balance; print spent == amount; print fee > 1")
    assert printed(text) == ["-30", "1", "1"]


def test_a_watchpoint_names_each_writer_from_an_earlier_step(hs):
    record_race(hs, "ledger.c")
    text = debug(hs, "print balance + amount; watch balance; c; c; next; next; delete; c; c", stop_at=1)
    assert printed(text) == ["170"]
    assert len(set(re.findall(r"Thread (\d) hit Hardware watchpoint", text))) == 2
    assert re.search(r"New value = -30\n(.*\n)*21\t.*\n22\t(.*\n)*-30 left\n(.*\n)*.*exited normally", text)


def test_other_threads_run_in_the_middle_of_a_step(hs):
    record_race(hs, "ledger.c")
    script = "tbreak rent; c; next; step; print amount; print balance; next; print balance; finish; c; c"
    text = debug(hs, script, stop_at=0)
    assert printed(text) == ["70", "100", "40"]
    assert "exited normally" in text


@pytest.mark.parametrize(
    "source, place, hits",
    [("lost_update.c", "count_hit", 2), ("ledger.c", "*pthread_mutex_lock if $rdi == &lock", 4)],
)
def test_a_breakpoint_sees_every_visit(hs, source, place, hits):
    record_race(hs, source)
    text = debug(hs, f"tbreak main; c; break {place}; ignore 2 1000; c; info breakpoints; c", stop_at=0)
    assert f"already hit {hits} times" in text
    assert "exited normally" in text


@pytest.mark.parametrize("source", ["handshake.c", "lost_update.c", "tight_timeout.c", "forked_counter.c"])
def test_pausing_at_every_instruction_changes_nothing(hs, source):
    record_race(hs, source, "-O2")
    text = debug(hs, "watch *(char *)main; c; c", stop_at=0)
    assert re.search(r"exited (normally|with code)|terminated with signal SIGABRT", text)


def test_a_wrappers_child_is_debugged_where_it_crashes(hs):
    program = build_race(hs, "null_handle.c", "-g", "-O0")
    record(hs, "sh", "-c", f"{program}; exit $?")
    assert "null_handle.c:10" in debug(hs, "bt")


def test_gdb_follows_an_exec(hs):
    record(hs, "env", build_race(hs, "null_handle.c", "-g", "-O0"))
    text = debug(hs, "set breakpoint pending on; break detach; c; c", stop_at=0)
    assert re.search(r"executing new program: .*null_handle\n(.*\n)*.*Breakpoint 1, detach", text)
    assert "SIGSEGV" in text


def test_a_replay_cannot_be_changed(hs):
    record_race(hs, "ledger.c")
    assert "not allowed" in debug(hs, "set var balance = 5")
    assert "Cannot access memory" in debug(hs, "set may-write-memory on; set var balance = 5")


def test_a_bundle_is_debugged_on_a_new_build(hs):
    record(hs, build_race(hs, "null_handle.c"))
    build_race(hs, "null_handle.c", "-g", "-O0")
    assert printed(debug(hs, "print *copy")) == ["42"]


def test_a_hang_opens_at_its_timeout_and_ctrl_c_stops_it_later(hs):
    program = build_main(hs, 'write(1, "spinning\\n", 9); for (;;) laps++;', above="volatile long laps;")
    record(hs, program, flags=["--hang-is-violation", "--trial-timeout-secs", 1])
    assert printed(debug(hs, "print laps > 1000")) == ["1"]

    script = "tbreak main; c; shell sleep 2; shell echo $PPID > gdb.pid; c; print laps >= 0"
    replay = hs.start("replay", BUNDLE, *gdb_options(hs, script, stop_at=0))
    assert "spinning\n" in replay.stderr
    os.kill(int((hs.dir / "gdb.pid").read_text()), signal.SIGINT)
    text = replay.communicate(timeout=60)[0]
    assert "received signal SIGINT" in text
    assert printed(text) == ["1"]


def test_a_debugger_of_ones_own_connects_and_holds_up_no_other_job(hs):
    daemons.configure(hs, "max_running = 1\n")
    record_race(hs, "null_handle.c")
    replay = hs.start("replay", BUNDLE, "--gdb-socket", "line")
    assert any("target remote line" in line for line in replay.stdout)
    assert (hs.dir / "line").stat().st_mode & 0o077 == 0
    hs.run("test", "pubsub-buggy", expect=1)
    commands = ["-ex", "set sysroot /", "-ex", "target remote line", "-ex", "print *copy"]
    assert printed(hs.run("-batch", *commands, program="gdb").stdout) == ["42"]
    replay.communicate(timeout=60)
    assert replay.returncode == 1
    assert not (hs.dir / "line").exists()


def test_the_protocol_gives_the_debugged_trials_hash_and_needs_the_adhoc_right(hs):
    failure = record_race(hs, "null_handle.c")
    socket = daemons.status(hs)["socket"]
    target = {
        "definition": {"name": "t", "kind": "process", "command": ["./null_handle"]},
        "project": str(hs.dir),
    }
    with daemons.connect(socket) as client:
        assert client.refusal("call.input", id=99, bytes=b"")[0] == "not_found"
        call = client.send("bundles.replay", bundle=failure["bundle"], debug=True, stop_at=1, **target)
        stopped = client.until("stopped")["failure"]
        client.send("call.input", id=call, bytes=b"$\0\xff#00$D#44")
        assert client.answer(call)["result"]["outcome"]["debugged_trace_hash"] == stopped["trace_hash"]
    with daemons.connect(socket, drop_adhoc=True) as client:
        assert client.refusal("bundles.replay", bundle=failure["bundle"], debug=True)[0] == "forbidden"


def test_what_cannot_be_debugged_is_explained(hs):
    record_race(hs, "null_handle.c")
    for options, env, reason in [
        (["--stop-at", 1], {}, "--stop-at needs --gdb"),
        (["--gdb", "--stop-at", 9], {}, "no step 9 to stop at: the failure has 1 step"),
        (["--gdb"], {"PATH": "/nowhere"}, "no gdb on PATH"),
        (["--gdb-socket", BUNDLE], {}, "File exists"),
    ]:
        assert reason in hs.run("replay", BUNDLE, *options, env=env, expect=2).stderr
    hs.write(BUNDLE, hs.outcome("pubsub-buggy", expect=1)["failure"]["bundle"])
    assert "native engine" in hs.run("replay", BUNDLE, "--gdb", expect=2).stderr
