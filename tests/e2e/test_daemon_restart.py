# SPDX-License-Identifier: Apache-2.0
"""Restarts and upgrades, under a stand-in for systemd that holds the socket and stores descriptors."""

import contextlib
import json
import os
import re
import shutil
import signal
import threading

import pytest
from agents import over_stdio
from daemons import ENDLESS, Client, configure, connect, foreground, query, use_system_service
from gateways import serve, write_dice
from guests import build_main
from harness import NEEDS_ENGINE, PREFIX, wait_for
from managers import Manager

SECRET = "s3cret-value"
NEEDS_SECRET = ["/bin/sh", "-c", 'test "${#PASSWORD}" = 12']
SWEEP = ["test", "pubsub-buggy", "--sweep", "--seeds", "0..300", "--format", "json"]


@pytest.fixture
def manager(hs):
    with contextlib.closing(Manager(hs)) as made:
        yield made


def test_running_and_queued_runs_go_on_after_a_restart_and_so_do_their_clients(hs, manager):
    manager.start()
    (plain,) = json.loads(hs.run("--system", *SWEEP, expect=1).stdout)
    blocker = manager.detach(**ENDLESS)
    queued = manager.detach(target="lock-lease", seed=2**64 - 1)
    waiting = hs.start("--system", *SWEEP)
    manager.await_queued(2)
    doctor, report = hs.start("--system", "doctor", "lock-lease"), hs.start("--system", "report", queued)
    manager.await_queued(3)
    before = manager.call("runs.list")["runs"]

    for _ in range(2):
        manager.restart()
        manager.await_queued(3)
    assert manager.call("runs.get", id=blocker)["run"]["state"] == "running"
    manager.call("runs.cancel", id=blocker)

    output, errors = waiting.communicate(timeout=60)
    (resumed,) = json.loads(output)
    assert waiting.returncode == 1 and errors.count("the daemon is restarting") == 2
    assert resumed["outcome"]["sweep"] == plain["outcome"]["sweep"]
    assert resumed["run_id"] == before[0]["id"]
    assert "FAILED" in report.communicate(timeout=60)[0] and report.returncode == 0
    assert doctor.communicate(timeout=60) and doctor.returncode == 0
    after = manager.call("runs.list")["runs"]
    kept = ["id", "created_at", "seed", "config_json"]
    assert [[run[key] for key in kept] for run in after] == [[run[key] for key in kept] for run in before]
    assert [run["state"] for run in after] == ["failed", "failed", "cancelled", "failed"]
    assert after[1]["finished_at"] <= after[0]["finished_at"]


def test_runs_that_arrive_while_it_takes_over_are_stored_at_once(hs, manager):
    with Client(manager.path) as client:
        client.send("hello", protocol=1)
        calls = [client.send("runs.start", detach=True, **ENDLESS) for _ in range(3)]
        manager.start()
        assert all("result" in client.answer(call) for call in calls)
    manager.await_queued(2)


def test_an_agent_that_waits_through_a_restart_is_told_its_run(hs, manager):
    manager.start()
    blocker = manager.detach(**ENDLESS)
    with over_stdio(hs, args=["--system"]) as agent:
        agent.send(agent.message("tools/call", name="start_run", arguments={"target": "pubsub-buggy"}))
        manager.await_queued(1)
        manager.restart()
        refusal = agent.receive()["result"]["structuredContent"]
        assert refusal["code"] == "restarting"
        (run,) = re.findall(r"run_[0-9a-f]+", refusal["error"])
        manager.call("runs.cancel", id=blocker)
        assert agent.call("get_run", run_id=run, wait_secs=60)["run"]["state"] == "failed"


def test_no_call_is_lost_among_restarts(hs, manager):
    manager.start()
    script = (
        "for i in 1 2 3 4 5 6 7 8; do hairspringctl --system test pubsub-buggy lock-lease; echo $? >&3; done"
    )
    clients = [hs.start("-c", f"({script}) 3>&1 >/dev/null", program="sh") for _ in range(3)]
    for _ in range(12):
        manager.call("runs.start", target="pubsub-atomic", budget={"max_steps": 1})
        manager.restart()
    results = [client.communicate(timeout=60) for client in clients]
    assert [codes for codes, _ in results] == ["1\n" * 8] * 3, results
    assert any("restarting" in errors for _, errors in results)
    counts = query(
        manager.store, "SELECT state, count(*) FROM runs WHERE target != 'pubsub-atomic' GROUP BY 1"
    )
    assert counts == [("failed", 48)]


@NEEDS_ENGINE
@pytest.mark.parametrize("keeps_descriptors", [True, False])
def test_the_values_of_variables_reach_the_next_daemon_and_never_the_disk(hs, manager, keeps_descriptors):
    configure(
        hs,
        f'[target.named]\nkind = "process"\ncommand = {json.dumps(NEEDS_SECRET)}\n'
        f'env.PASSWORD = "{SECRET}"\n',
        "targets.d/named.toml",
    )
    manager.start()
    blocker = manager.detach(**ENDLESS)
    named = manager.detach(target="named", budget={"max_trials": 1})
    test = ["--system", "test", "--trials", 1, "--env", f"PASSWORD={SECRET}"]
    given = hs.run(*test, "--detach", "--", *NEEDS_SECRET).stdout.strip()
    waiting = hs.start(*test, "--", *NEEDS_SECRET)
    manager.await_queued(3)
    manager.restart()
    manager.await_queued(3)
    manager.stop()
    assert len(manager.stored) == 1
    on_disk = [*manager.store.parent.glob("hairspring.db*"), hs.root / "daemon.log"]
    assert not any(SECRET.encode() in path.read_bytes() for path in on_disk)
    if not keeps_descriptors:
        manager.forget()
    manager.start()
    manager.call("runs.cancel", id=blocker)

    assert "PASSED" in waiting.communicate(timeout=60)[0]
    assert manager.call("runs.watch", id=named)["run"]["state"] == "passed"
    run = manager.call("runs.watch", id=given)["run"]
    assert run["state"] == ("passed" if keeps_descriptors else "interrupted")
    assert keeps_descriptors or "never stored" in run["error"]
    wait_for(lambda: not manager.stored, "the daemon to have them forgotten")


@NEEDS_ENGINE
def test_exec_prints_its_output_once_across_a_restart(hs, manager):
    program = build_main(hs, 'for (int i = 0; i < 150000; i++) printf("%19d\\n", i); return 7;')
    manager.start()
    with hs.start("--system", "exec", "--", program) as client:
        first = client.stdout.readline()
        manager.daemon.terminate()
        rest = []
        reader = threading.Thread(target=lambda: rest.append(client.stdout.read()))
        reader.start()
        assert manager.wait() == 0
        manager.start()
        reader.join()
        assert "restarting" in client.stderr.read()
    assert client.returncode == 7
    assert list(map(int, (first + rest[0]).split())) == list(range(150000))


def test_a_run_whose_client_is_gone_does_not_start_and_only_its_own_call_resumes_it(hs, manager):
    manager.start()
    with connect(manager.path) as client:
        calls = [client.send("runs.start", **ENDLESS) for _ in range(3)]
        runs = [client.until("queued")["run"]["id"] for _ in calls]
        manager.stop()
        codes = []
        while not codes or codes[-1][0] is not None:
            if error := (reply := client.receive()).get("error"):
                codes.append((reply["id"], error["code"]))
    assert set(codes) == {(call, "restarting") for call in [*calls, None]}

    with Client(manager.path) as client:  # while there is no daemon
        manager.start()
        client.call("hello", protocol=1)
        assert [client.run(run)["state"] for run in runs] == ["queued"] * 3
        assert client.call("daemon.status")["running"] == 0
        assert (
            "the one that started it" in client.refusal("runs.start", target="lock-lease", resume=runs[0])[1]
        )
        assert client.call("runs.cancel", id=runs[1]) == {"cancelled": True}
        query(manager.store, "UPDATE runs SET awaited_until = awaited_until - 121000")
        assert [client.run(run)["state"] for run in runs] == ["error", "cancelled", "interrupted"]
        assert {client.refusal("runs.start", resume=run, **ENDLESS)[0] for run in runs} == {"not_found"}


def test_a_daemon_whose_programs_are_replaced_makes_way_for_a_new_one(hs, manager):
    prefix = shutil.copytree(PREFIX, hs.root / "prefix", symlinks=True)
    manager.start(prefix / "bin/hairspringd")
    hs.run("--system", "test", "pubsub-buggy", expect=1)
    (runner,) = prefix.rglob("hairspring-runner")
    shutil.copy(runner, f"{runner}.new")
    os.rename(f"{runner}.new", runner)
    with hs.start("--system", "test", "pubsub-buggy") as client:
        assert manager.wait() == os.EX_TEMPFAIL
        manager.start(prefix / "bin/hairspringd")
        assert "FAILED" in client.communicate(timeout=60)[0]
    assert [run["state"] for run in manager.call("runs.list")["runs"]] == ["failed"] * 2


def test_with_no_socket_unit_a_client_waits_out_the_gap_and_sigint_cancels(hs):
    arguments, path = use_system_service(hs)
    with foreground(hs, *arguments, socket=path), connect(path) as client:
        run = client.detach()
    with hs.start("--system", "show", run) as early, foreground(hs, *arguments, socket=path) as daemon:
        assert run in early.communicate(timeout=60)[0]
        with connect(path) as client:
            wait_for(lambda: client.run(run)["state"] == "running", "the run to start again")
        daemon.send_signal(signal.SIGINT)
        assert daemon.wait(30) == 0
    assert query(hs.root / "service/hairspring.db", "SELECT state FROM runs") == [("cancelled",)]


def test_a_server_takes_back_its_own_runs_and_its_remote_clients(hs, new_project):
    write_dice(hs)
    with serve(hs, "--workers", 1) as gateway, connect(hs.state / "control.sock") as client:
        blocker = client.detach()
        remote = new_project().start("--server", gateway.url, "test", "pubsub-buggy")
        wait_for(lambda: client.call("daemon.status")["queued"], "the remote run")
    hs.write("other.toml", "")
    with serve(hs, "--config", "other.toml"), connect(hs.state / "control.sock") as client:
        assert client.run(blocker)["state"] == "queued"
    with (
        serve(hs, "--addr", gateway.url.removeprefix("http://")),
        connect(hs.state / "control.sock") as client,
    ):
        output, errors = remote.communicate(timeout=60)
        assert remote.returncode == 1 and "FAILED" in output, errors
        assert [run["state"] for run in client.call("runs.list")["runs"]] == ["failed", "running"]
