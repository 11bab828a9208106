# SPDX-License-Identifier: Apache-2.0
"""A daemon that is short of descriptors, or whose store is stuck. tests/soak goes further."""

import contextlib
import resource
import socket
import time

from daemons import (
    Client,
    configure,
    connect,
    cpu_seconds,
    descendants,
    foreground,
    kill,
    limit_files,
    query,
    stuck_store,
)
from harness import DAEMON, wait_for


def test_a_limit_that_is_too_low_to_start_with_is_named(hs):
    done = hs.run("--nofile=11", DAEMON, program="prlimit", expect=2)
    assert "limit of 11 open files" in done.stderr


def test_a_crowd_keeps_neither_jobs_from_running_nor_the_watchdog_from_being_fed(hs):
    configure(hs, "max_running = 8\n")
    variables = {"NOTIFY_SOCKET": str(hs.root / "notify"), "WATCHDOG_USEC": "100000"}
    with (
        foreground(hs, "--nofile=32", DAEMON, program="prlimit", env=variables) as daemon,
        connect(daemon.socket) as first,
        contextlib.ExitStack() as crowd,
    ):
        last = [crowd.enter_context(Client(daemon.socket)) for _ in range(32)][-1]
        code, message = last.refusal("hello", protocol=1)
        assert code == "busy" and "limit of 32 open files" in message

        runs = [first.detach(target="pubsub-buggy") for _ in range(8)]
        assert {first.call("runs.watch", id=run)["run"]["state"] for run in runs} == {"failed"}

        endless = [first.detach() for _ in range(3)]
        assert [first.run(run)["state"] for run in endless[1:]] == ["queued"] * 2
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.bind(variables["NOTIFY_SOCKET"])
            (hs.root / "notify").chmod(0o666)
            manager.settimeout(30)
            while manager.recv(100) != b"WATCHDOG=1":
                pass


def test_a_daemon_that_cannot_accept_rests_until_it_can(hs):
    with foreground(hs) as daemon:
        limit_files(hs, daemon.pid, 3)
        with Client(daemon.socket) as client:
            before = cpu_seconds(daemon.pid)
            time.sleep(0.5)
            assert cpu_seconds(daemon.pid) - before < 0.03
            limit_files(hs, daemon.pid, 1024)
            assert client.call("hello", protocol=1)["pid"] == daemon.pid
    assert (hs.root / "daemon.log").read_text().count("cannot take another client") == 1


def test_an_executor_that_gets_the_last_descriptors_loses_no_trial(hs):
    sweep = {"target": "pubsub-buggy", "mode": "sweep", "seed": 1, "budget": {"max_trials": 40}}
    with foreground(hs) as daemon, connect(daemon.socket) as client:
        expected = client.call("runs.start", **sweep)["outcome"]["sweep"]
        for limit in range(19, 26):
            limit_files(hs, daemon.pid, limit)
            outcome = client.call("runs.start", jobs=4, **sweep)["outcome"]
            assert not outcome.get("unrated")
            assert outcome.get("sweep") == expected or "open files" in str(
                [outcome["error"], outcome["warnings"]]
            )
        assert outcome["status"] == "failed"


def test_the_end_of_a_run_is_not_told_while_the_store_is_stuck(hs):
    with foreground(hs) as daemon, connect(daemon.socket) as client:
        with stuck_store(client) as writer:
            call = client.send("runs.start", target="pubsub-buggy", detach=True)
            assert client.call("daemon.status")["queued"] == 0
            wait_for(lambda: descendants(daemon.pid) == [writer], "the job to end")
        run = client.answer(call)["result"]["run"]
        assert (run["state"], run["finished_at"]) == ("running", None)
        assert client.call("runs.watch", id=run["id"])["run"]["state"] == "failed"


def test_gc_sees_a_run_whose_end_the_store_took_late(hs):
    with foreground(hs) as daemon, connect(daemon.socket) as client:
        lost = client.detach()
        limit = ["--pid", descendants(daemon.pid)[0]]
        hs.run(*limit, "--fsize=1:", program="prlimit")
        assert not client.call("runs.cancel", id=lost)["cancelled"]
        client.call("tokens.list")  # so that the first retry has failed too
        hs.run(*limit, f"--fsize={resource.getrlimit(resource.RLIMIT_FSIZE)[1]}:", program="prlimit")
        assert client.call("store.gc", cutoff=int(time.time() * 1000))["runs"] == 1


def test_a_backup_is_never_pieced_together_from_two_copies(hs):
    with foreground(hs) as daemon, connect(daemon.socket) as client, connect(daemon.socket) as other:
        query(hs.state / "hairspring.db", "CREATE TABLE ballast AS SELECT zeroblob(8 << 20)")
        call = client.send("store.backup")
        client.until("piece")
        for _ in range(20):  # each lets the backup have a turn, until its client is too far behind
            other.call("runs.list")
        (writer,) = descendants(daemon.pid)
        kill(writer)
        other.call("daemon.status")
        assert "store's process ended during the backup" in client.answer(call)["error"]["message"]
        assert client.call("store.backup")["size"] > 8 << 20
