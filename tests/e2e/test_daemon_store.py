# SPDX-License-Identifier: Apache-2.0
"""What the store keeps through crashes and faults, and which files it refuses."""

import contextlib
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import threading
import time

import pytest
from ctl_support import listed
from daemons import (
    BACK_TO,
    configure,
    connect,
    descendants,
    foreground,
    is_alive,
    kill,
    query,
    start,
    stuck_store,
)
from harness import give_to_user, make_folder, wait_for


def test_after_kills_at_random_moments_all_that_was_acknowledged_is_there(hs):
    seed = int(os.environ.get("HAIRSPRING_TEST_SEED", "1"))
    print("seed", seed)
    rng, queued, results, family = random.Random(seed), set(), {}, []

    def freeze_and_kill(pid):
        os.kill(pid, signal.SIGSTOP)
        family.extend(descendants(pid))
        os.kill(pid, signal.SIGKILL)

    configure(hs, "max_running = 2\n")
    for _ in range(15):
        with connect(start(hs)["socket"]) as client:
            queued.add(client.detach())
            killer = threading.Timer(rng.uniform(0, 0.15), freeze_and_kill, [client.hello["pid"]])
            killer.start()
            with contextlib.suppress(ConnectionError):
                for _ in range(3):
                    client.send("runs.start", target="pubsub-buggy")
                while reply := client.receive():
                    if reply.get("event") == "queued":
                        queued.add(reply["data"]["run"]["id"])
                    elif "result" in reply:
                        results[reply["result"]["run"]["id"]] = reply["result"]
                        client.send("runs.start", target="pubsub-buggy")
            killer.join()
        wait_for(lambda: not any(map(is_alive, family)), "the daemon's processes to die")

    with connect(start(hs)["socket"]) as client:
        results |= {"last": client.call("runs.start", target="pubsub-buggy")}
        for result in results.values():
            assert client.call("runs.watch", id=result["run"]["id"]) == result
        stored = [client.call("runs.get", id=run) for run in queued]
    assert {found["run"]["state"] for found in stored} <= {"failed", "interrupted"}
    interrupted = [found for found in stored if found["run"]["state"] == "interrupted"]
    assert len(interrupted) >= 15 and len(family) > 15
    assert all("interrupted" in found["outcome"]["error"] and not found["failures"] for found in interrupted)
    with contextlib.closing(sqlite3.connect(hs.state / "hairspring.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA journal_mode").fetchall() == [("wal",)]


def test_daemons_that_share_a_store_interrupt_only_a_dead_ones_runs(hs):
    with connect(start(hs)["socket"]) as first:
        doomed = first.detach()
        with foreground(hs) as daemon, connect(daemon.socket) as second:
            spared = second.detach()
            assert second.run(doomed)["state"] == first.run(spared)["state"] == "running"
            watch = second.send("runs.watch", id=doomed)
            kill(first.hello["pid"])
            assert second.answer(watch)["result"]["run"]["state"] == "interrupted"
            assert second.run(spared)["state"] == "running"


def write_database(path, script):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    give_to_user(path)


@pytest.mark.parametrize("version", BACK_TO)
def test_an_older_store_is_migrated_with_all_that_it_holds(hs, version):
    path = hs.state / "hairspring.db"
    hs.run("test", "pubsub-buggy", "--sweep", "--seeds", "0..20", expect=1)
    (run,), failures = listed(hs, "results"), listed(hs, "failures")
    report = hs.run("show", run["id"]).stdout
    hs.run("shutdown")
    assert query(path, "PRAGMA user_version") == [(max(BACK_TO) + 1,)]
    query(path, "UPDATE trials SET reason = 'degraded', flaws = 1 WHERE seq = 0")
    query(path, "UPDATE trials SET reason = 'report_missing', flaws = 2 WHERE seq = 1")
    kept = ["SELECT sql FROM sqlite_schema ORDER BY name", "SELECT seed, verdict, flaws FROM trials"]
    before = [query(path, sql) for sql in kept]
    steps = "".join(step for to, step in BACK_TO.items() if to >= version)
    write_database(path, f"{steps} PRAGMA user_version = {version}")

    assert (listed(hs, "results"), listed(hs, "failures")) == ([run], failures)
    assert hs.run("show", run["id"]).stdout == report
    hs.run("replay", failures[0]["bundle_hash"], expect=1)
    hs.run("test", "pubsub-buggy", expect=1)
    hs.run("shutdown")
    assert [query(path, sql)[: len(rows)] for sql, rows in zip(kept, before, strict=True)] == before


@pytest.mark.parametrize("kind", ["newer Hairspring", "Rust Hairspring", "not a database"])
def test_a_file_that_is_not_ours_to_change_is_refused_untouched(hs, kind):
    path = hs.dir / "runs.db"
    if kind == "newer Hairspring":
        hs.run("--db", path, "results")
        hs.run("--db", path, "shutdown")
        write_database(path, "PRAGMA user_version = 999")
    elif kind == "Rust Hairspring":
        write_database(path, "PRAGMA journal_mode = WAL; PRAGMA user_version = 7; CREATE TABLE runs (id)")
    else:
        hs.write(path.name, "my notes\n")

    def files():
        return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in hs.dir.iterdir()}

    before = files()
    message = hs.run("--db", path, "results", expect=2).stderr
    assert kind in message and "untouched" in message
    assert files() == before


def test_a_newer_store_is_refused_untouched_even_if_only_its_log_says_so(hs):
    hs.run("results")
    hs.run("shutdown")
    path = hs.state / "hairspring.db"
    crash = "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1])\n"
    crash += "db.execute('PRAGMA user_version = 999'); os._exit(0)"
    hs.run("-c", crash, path, program="/usr/bin/python3")
    files = [path, path.with_name("hairspring.db-wal")]
    before = [file.read_bytes() for file in files]
    assert "newer Hairspring" in hs.run("results", expect=2).stderr
    assert [file.read_bytes() for file in files] == before


def test_a_path_that_is_too_long_for_sqlite_is_refused_in_words(hs):
    folder = make_folder(hs.dir / ("a" * 200) / ("b" * 200))
    longest = folder / ("c" * (503 - len(str(folder))))
    hs.run("--db", longest, "test", "pubsub-buggy", expect=1)
    hs.run("--db", longest, "shutdown")
    assert "up to 504 bytes" in hs.run("--db", f"{longest}c", "test", "pubsub-buggy", expect=2).stderr


def test_a_result_that_cannot_be_stored_is_no_verdict(hs):
    with connect(start(hs)["socket"]) as client:
        kept = client.call("runs.start", target="pubsub-buggy")
        lost = client.detach()
        writer = descendants(client.hello["pid"])[0]
        limit = ["--pid", writer]
        hs.run(*limit, "--fsize=1:", program="prlimit")
        assert client.call("runs.cancel", id=lost) == {"cancelled": False}
        code, message = client.refusal("runs.start", target="pubsub-buggy")
        assert code == "internal" and "could not be stored" in message

        hs.run(*limit, f"--fsize={resource.getrlimit(resource.RLIMIT_FSIZE)[1]}:", program="prlimit")
        assert "could not be stored" in client.call("runs.watch", id=lost)["outcome"]["error"]
        assert client.call("runs.watch", id=kept["run"]["id"]) == kept
        assert len(client.call("runs.list")["runs"]) == 2
        assert client.call("runs.start", target="pubsub-buggy")["run"]["state"] == "failed"


def test_an_end_that_is_stored_late_is_not_among_the_runs_of_an_earlier_gc(hs):
    with connect(start(hs)["socket"]) as client:
        run, store = client.detach(), hs.state / "hairspring.db"
        query(store, "CREATE TRIGGER refuse BEFORE UPDATE ON runs BEGIN SELECT raise(FAIL, 'no room'); END")
        client.call("runs.cancel", id=run)
        time.sleep(0.01)
        cutoff = time.time_ns() // 10**6
        report = client.call("store.gc", cutoff=cutoff)
        client.call("store.gc", cutoff=cutoff, apply=True, expect_runs=0, expect_digest=report["digest"])
        query(store, "DROP TRIGGER refuse")
        assert client.call("store.gc", cutoff=cutoff)["runs"] == report["runs"] == 0
        assert client.run(run)["state"] == "error"


def test_a_sweep_whose_trials_were_not_stored_never_shows_as_passed(hs):
    with connect(start(hs)["socket"]) as client:
        refusal = "CREATE TRIGGER refuse BEFORE INSERT ON trials BEGIN SELECT raise(FAIL, 'no room'); END"
        query(hs.state / "hairspring.db", refusal)
        with stuck_store(client) as writer:
            started = client.send(
                "runs.start", target="pubsub-atomic", mode="sweep", budget={"max_trials": 2}
            )
            assert client.call("daemon.status")["queued"] == 0
            wait_for(lambda: descendants(client.hello["pid"]) == [writer], "the job to end")
            listing = client.send("runs.list")
            client.call("daemon.status")
        assert "no room" in client.answer(started)["result"]["outcome"]["error"]
        assert client.answer(listing)["result"]["runs"][0]["state"] == "running"


def test_a_writer_that_died_is_replaced_and_the_runs_go_on(hs):
    with connect(start(hs)["socket"]) as client:
        (writer,) = descendants(client.hello["pid"])
        kept = client.call("runs.start", target="pubsub-buggy")
        kill(writer)
        wait_for(lambda: writer not in descendants(client.hello["pid"]), "the daemon to notice")
        assert client.call("runs.watch", id=kept["run"]["id"]) == kept
        assert client.call("runs.start", target="pubsub-buggy")["run"]["state"] == "failed"
    assert "was replaced" in (hs.state / "hairspringd.log").read_text()


@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
def test_a_run_that_its_writer_stored_but_never_acknowledged_does_not_stay_queued(hs):
    with connect(start(hs)["socket"]) as client:
        (writer,) = descendants(client.hello["pid"])
        script = hs.write("script.gdb", "catch syscall sendto\necho watching\\n\ncontinue\nkill\n")
        command = ["gdb", "-nx", "-batch", "--readnever", f"--pid={writer}", "-x", script]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as gdb:
            if next(line for line in gdb.stdout if line.startswith(("ptrace:", "watching"))) != "watching\n":
                pytest.skip("this system lets no debugger attach to a running process")
            assert "could not be stored" in str(
                client.answer(client.send("runs.start", target="pubsub-buggy"))
            )
        assert [run["state"] for run in client.call("runs.list")["runs"]] == ["error"]


def test_a_dead_daemons_run_is_not_interrupted_while_its_result_may_yet_be_written(hs):
    with connect(start(hs)["socket"]) as first, foreground(hs) as daemon, connect(daemon.socket) as second:
        run = first.detach()
        with stuck_store(first) as writer:
            first.send("runs.cancel", id=run)
            wait_for(lambda: descendants(first.hello["pid"]) == [writer], "the job to end")
            kill(first.hello["pid"])
            assert second.run(run)["state"] == "running"
        assert second.call("runs.watch", id=run)["run"]["state"] in {"cancelled", "interrupted"}


def test_what_a_killed_writer_left_is_made_durable_or_removed(hs):
    with connect(start(hs)["socket"]) as client:
        kept = client.call("runs.start", target="pubsub-buggy")["run"]
        for pid in *descendants(client.hello["pid"]), client.hello["pid"]:
            with contextlib.suppress(ProcessLookupError):
                kill(pid)
    log, draft = hs.state / "hairspring.db-wal", hs.state / "hairspring.db-backup-in-progress"
    draft.touch()
    assert log.stat().st_size > 0
    with connect(start(hs)["socket"]) as client:
        assert (client.run(kept["id"]), log.stat().st_size, draft.exists()) == (kept, 0, False)


def test_a_store_whose_making_was_cut_short_is_made_anew(hs):
    path, draft = make_folder(hs.state) / "hairspring.db", hs.dir / "draft.db"
    with contextlib.closing(sqlite3.connect(draft)) as db:
        db.executescript("PRAGMA cache_size = 1; BEGIN; CREATE TABLE big AS SELECT zeroblob(100000)")
        path.write_bytes(bytes(512) + draft.read_bytes()[512:])
        give_to_user(path)
        assert "not a database" in hs.run("results", expect=2).stderr
        give_to_user(shutil.copy(f"{draft}-journal", f"{path}-journal"))
    hs.run("test", "pubsub-buggy", expect=1)
