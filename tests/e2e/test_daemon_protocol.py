# SPDX-License-Identifier: Apache-2.0
"""The control protocol: calls, the queue, rights, and clients that misbehave."""

import contextlib
import os
import random
import resource
import select
import subprocess
import sys

import msgpack
import pytest
from daemons import ENDLESS, EXAMPLE_CLIENT, Client, configure, connect, foreground, resident_kib, start
from harness import AS_USER, SANITIZED, make_folder, wait_for

SECRET = "swordfish-7f3a"
SERVED = f'[target.served]\nkind = "process"\ncommand = ["true"]\nenv = {{ TOKEN = "{SECRET}" }}\n'


def serve(hs, settings=""):
    configure(hs, settings)
    return start(hs)["socket"]


def frame(body):
    return len(body).to_bytes(4, "big") + body


def test_the_manuals_client_finds_and_replays(hs):
    command = [sys.executable, EXAMPLE_CLIENT, serve(hs), "pubsub-buggy"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[0] == "queued"
    assert lines[-2].startswith("run_") and lines[-2].endswith(" failed")
    assert "reproduced" in lines[-1]


def test_what_a_run_returned_can_be_read_back(hs):
    with connect(serve(hs)) as client:
        done = client.call("runs.start", target="pubsub-buggy", seed=str(2**64 - 1))
        run, failure = done["run"], done["outcome"]["failure"]
        assert (run["state"], run["seed"], run["seed_text"]) == ("failed", 2**64 - 1, str(2**64 - 1))
        assert run["created_at"] <= run["started_at"] <= run["finished_at"]
        assert client.call("runs.watch", id=run["id"]) == done
        assert client.call("runs.list") == {"runs": [run], "next_cursor": None}
        assert client.call("runs.list", project="/elsewhere")["runs"] == []
        assert client.call("runs.cancel", id=run["id"]) == {"cancelled": False}

        (record,) = client.call("failures.list", run=run["id"])["failures"]
        assert client.call("runs.get", id=run["id"]) == done | {"failures": [record]}
        whole = {"record": record, "failure": failure, "steps": failure["steps"], "bundle": failure["bundle"]}
        assert client.call("failures.get", id=record["id"]) == whole
        assert client.call("bundles.get", hash=record["bundle_hash"][:8])["bundle"] == failure["bundle"]
        trials = client.call("trials.list", run=run["id"])["trials"]
        assert failure["seed"] in [trial["seed"] for trial in trials]


def test_a_bad_call_is_named_and_the_connection_goes_on(hs):
    with Client(serve(hs)) as client:
        assert client.refusal("daemon.status") == ("bad_request", "the first call must be hello")
        assert client.refusal("hello", protocol=2, novelty=1)[0] == "unsupported_protocol"
        client.call("hello", protocol=1)
        for method, params, code, words in [
            ("runs.begin", {}, "unknown_method", "runs.begin"),
            ("runs.start", {}, "bad_request", "'target'"),
            ("runs.start", {"target": "pubsub-bugy"}, "not_found", "did you mean 'pubsub-buggy'"),
            ("runs.start", {"target": "lock-lease", "seed": -1}, "bad_request", "'seed'"),
            ("runs.start", {"target": "lock-lease", "seed": 1.5}, "bad_request", "'seed'"),
            ("runs.start", {"target": "lock-lease", "budget": {"secs": 1}}, "bad_request", "'secs'"),
            ("runs.start", {"definition": {"name": "x"}, "project": "/"}, "bad_request", "kind"),
            ("runs.list", {"limit": 501}, "bad_request", "1 to 500"),
            ("runs.get", {"id": "\x1b[2J' OR 1 --"}, "not_found", "no run  [2J' OR 1 --"),
            ("bundles.get", {"hash": "%"}, "bad_request", "hex digits"),
            ("bundles.replay", {"bundle": "nonsense"}, "bad_request", "bundle"),
        ]:
            refusal = client.refusal(method, **params)
            assert refusal[0] == code and words in refusal[1], refusal
        client.socket.sendall(frame(msgpack.packb({"method": "daemon.status"})))
        assert client.receive()["id"] is None
        assert client.call("runs.list")["runs"] == []


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"\xff\xff\xff\xff", "too_large"),
        (b"GET / HTTP/1.1\r\n\r\n", "too_large"),
        (frame(b""), "bad_frame"),
        (frame(b"\xc1"), "bad_frame"),
        (frame(b"\x93\x01\x02\x03"), "bad_frame"),
        (frame(b"\xdd\x7f\xff\xff\xff"), "bad_frame"),
        (frame(b"\x81\xa1k" * 40 + b"\x00"), "bad_frame"),
    ],
    ids=["huge", "http", "empty", "reserved", "list", "false-count", "deep"],
)
def test_a_bad_frame_ends_only_its_own_connection(hs, data, code):
    path = serve(hs)
    with connect(path) as bystander, connect(path) as client:
        client.socket.sendall(data)
        assert client.receive()["error"]["code"] == code
        with pytest.raises(ConnectionResetError):
            client.receive()
        assert bystander.call("daemon.status")["clients"] == 1


def test_damaged_requests_are_each_answered(hs):
    path, rng = serve(hs), random.Random(1)
    params = {"project": "/p", "run": "run_0", "limit": 5, "cursor": "9"}
    for _ in range(400):
        body = bytearray(msgpack.packb({"id": 2, "method": "failures.list", "params": params}))
        for _ in range(rng.randint(1, 3)):
            body[rng.randrange(len(body))] = rng.randrange(256)
        with connect(path) as client:
            client.socket.sendall(frame(body))
            assert {"result", "error"} & client.receive().keys()


def test_the_queue_is_bounded_and_goes_in_order(hs):
    with connect(serve(hs, "max_running = 1\nmax_queued = 2\n")) as client:
        runs = [client.detach() for _ in range(3)]

        def states():
            return [client.run(run)["state"] for run in runs]

        assert states() == ["running", "queued", "queued"]
        assert client.refusal("runs.start", **ENDLESS)[0] == "busy"
        assert client.call("runs.cancel", id=runs[0]) == {"cancelled": True}
        assert states() == ["cancelled", "running", "queued"]
        assert client.call("runs.cancel", id=runs[2]) == {"cancelled": True}
        assert states() == ["cancelled", "running", "cancelled"]


def test_a_run_dies_with_its_client_unless_detached(hs):
    path = serve(hs)
    with connect(path) as client:
        detached = client.detach()
        client.send("runs.start", **ENDLESS)
        attached = client.until("queued")["run"]["id"]
        client.send("runs.watch", id=detached)
    with connect(path) as client:
        run = client.call("runs.watch", id=attached)["run"]
        assert (run["state"], run["error"]) == ("cancelled", "its client went away")
        assert client.run(detached)["state"] == "running"


def test_those_who_watch_a_run_hear_of_its_end_in_the_order_they_asked(hs):
    with connect(start(hs)["socket"]) as client:
        run = client.detach()
        calls = [client.send("runs.watch", id=run) for _ in range(100)] + [client.send("runs.cancel", id=run)]
        answers = (reply["id"] for reply in iter(client.receive, None) if "result" in reply)
        assert [next(answers) for _ in calls] == calls


def test_cancelling_a_watch_spares_the_run_and_cancelling_its_call_does_not(hs):
    with connect(serve(hs)) as client:
        started = client.send("runs.start", **ENDLESS)
        run = client.until("queued")["run"]["id"]
        watch = client.send("runs.watch", id=run)
        while client.until("progress")["trials"] == 0:
            pass
        client.send("call.cancel", id=watch)
        assert client.answer(watch)["error"]["code"] == "cancelled"
        live = client.answer(client.send("runs.get", id=run))["result"]["run"]
        assert live["state"] == "running" and live["trials"] > 0
        client.send("call.cancel", id=started)
        assert client.answer(started)["result"]["outcome"]["status"] == "cancelled"


def test_a_cap_is_reported_only_when_it_applies(hs):
    with connect(serve(hs, "budget_cap.max_trials = 30\n")) as client:
        capped, free = (
            client.call("runs.start", target="pubsub-atomic", budget={"max_trials": trials})["outcome"]
            for trials in (31, 25)
        )
    assert (capped["trials"], free["trials"]) == (30, 25)
    assert "this daemon caps budget.max_trials at 30" in capped["warnings"]
    assert not any("caps" in warning for warning in free["warnings"])


@pytest.mark.parametrize(("cap", "trials"), [(30, 30), (1000, 200)])
def test_a_cap_lowers_a_default_and_never_raises_it(hs, cap, trials):
    with connect(serve(hs, f"budget_cap.max_trials = {cap}\n")) as client:
        outcome = client.call("runs.start", target="pubsub-atomic")["outcome"]
    assert outcome["trials"] <= trials
    assert outcome["warnings"] == [f"this daemon caps budget.max_trials at {cap}"] * (cap == trials)


def test_a_client_that_reads_nothing_costs_little_and_loses_nothing(hs):
    path = serve(hs)
    request = frame(msgpack.packb({"id": 7, "method": "targets.list"}))
    with connect(path) as stalled, connect(path) as other:
        before, sent = resident_kib(other.hello["pid"]), 0
        while select.select([], [stalled.socket], [], 0.5)[1]:
            stalled.socket.sendall(request * 100)
            sent += 100
            assert sent < 200_000, "the daemon never stopped reading"
        assert other.call("runs.start", target="pubsub-buggy")["outcome"]["status"] == "failed"
        assert SANITIZED or resident_kib(other.hello["pid"]) - before < 4096
        assert all("result" in stalled.receive() for _ in range(sent))


def test_unread_output_pauses_its_job_and_holds_up_no_other(hs):
    path = serve(hs, "max_running = 1\n")
    if "no native engine" in hs.run("exec", "--", "true", expect=None).stderr:
        pytest.skip("this build has no native engine")
    lines = 600_000  # 4 MB: many times what the sockets and the daemon can hold between them
    definition = {"name": "count", "kind": "process", "command": ["seq", str(lines)]}
    with connect(path) as stalled, connect(path) as other:
        stalled.send("targets.exec", definition=definition, project=str(hs.dir))
        stalled.until("started")
        assert other.call("runs.start", target="pubsub-buggy")["outcome"]["status"] == "failed"
        assert other.call("daemon.status")["running"] == 1
        output = ""
        while "event" in (reply := stalled.receive()):
            output += reply["data"].get("bytes", "")
    assert output.split() == [str(number + 1) for number in range(lines)]
    assert reply["result"]["outcome"]["exit_code"] == 0


@pytest.mark.parametrize(("settings", "descriptors"), [("max_clients = 9", 1024), ("", 32)])
def test_one_client_too_many_is_told_so(hs, settings, descriptors):
    configure(hs, settings)
    limit = (descriptors, descriptors)
    with foreground(hs, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limit)) as daemon:
        with connect(daemon.socket) as first:
            with contextlib.ExitStack() as crowd:
                last = [crowd.enter_context(Client(daemon.socket)) for _ in range(40)][-1]
                assert last.refusal("hello", protocol=1)[0] == "busy"
                assert first.call("runs.list")["runs"] == []
            wait_for(lambda: first.call("daemon.status")["clients"] == 1, "the crowd to leave")
        hs.run("test", "pubsub-buggy", expect=1)


def test_without_adhoc_only_names_are_taken_and_no_value_is_shown(hs):
    path = serve(hs, SERVED)
    definition = {"name": "mine", "kind": "sim", "sim": "pubsub-buggy", "ad_hoc": True}
    with connect(path) as owner, connect(path, drop_adhoc=True) as client:
        own = {"definition": definition, "project": str(hs.dir)}
        bundle = owner.call("runs.start", **own)["outcome"]["failure"]["bundle"]
        assert client.call("hello", protocol=1)["adhoc"] is False
        for method in ("runs.start", "targets.exec", "targets.doctor"):
            assert client.refusal(method, **own)[0] == "forbidden"
        assert client.refusal("runs.start", target="served", project="/")[0] == "forbidden"
        assert client.refusal("bundles.replay", bundle=bundle, **own)[0] == "forbidden"
        assert client.refusal("bundles.replay", bundle=bundle)[0] == "not_found"

        done = client.call("runs.start", target="served", budget={"max_trials": 1})
        shown = repr([done, client.call("targets.list"), client.call("runs.list")])
    assert "TOKEN" in shown and SECRET not in shown
    assert not [
        file for file in hs.state.iterdir() if file.is_file() and SECRET.encode() in file.read_bytes()
    ]


def test_a_connection_s_own_targets_need_adhoc_and_stay_its_own(hs):
    path = serve(hs, SERVED)
    project = {"folder": str(hs.dir), "targets": {"mine": {"kind": "sim", "sim": "pubsub-buggy"}}}
    with connect(path, project=project, drop_adhoc=True) as client, connect(path) as other:
        assert client.call("runs.start", target="mine")["run"]["project"] == str(hs.dir)
        assert client.refusal("runs.start", target="served")[0] == "not_found"
        assert client.refusal("hello", protocol=1, project=project)[0] == "forbidden"
        assert other.refusal("runs.start", target="mine")[0] == "not_found"
        for bad in [{"folder": "relative"}, project | {"targets": {"mine": 1}}]:
            assert other.refusal("hello", protocol=1, project=bad)[0] == "bad_request"


def connect_as(path, group, extra_groups):
    before = os.getgroups()
    os.setgroups(extra_groups)
    os.setegid(group)
    os.seteuid(60001)
    try:
        return Client(path)
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups(before)


@pytest.mark.skipif(not AS_USER, reason="only root can connect as other users")
def test_rights_follow_the_callers_groups(hs):
    config = configure(hs, 'read_group = "61001"\nrun_group = "61002"\nadmin_group = "61003"\n')
    path = make_folder(hs.root / "run") / "control.sock"
    env = {"HAIRSPRING_SYSTEM_SOCKET": str(path), "STATE_DIRECTORY": str(hs.root / "service")}
    with foreground(hs, "--system", "--config", config, socket=path, env=env):
        hs.run("--system", "test", "pubsub-buggy", expect=1, env=env)
        with connect_as(path, 60001, []) as stranger:
            assert stranger.refusal("hello", protocol=1)[0] == "forbidden"
        for group, extra, role, allowed, forbidden in [
            (61001, [], "read", "runs.list", "host.check"),
            (60001, [*range(100, 400), 61001, 61002], "run", "host.check", "daemon.shutdown"),
            (61001, [61003], "admin", "daemon.reload", None),
        ]:
            with connect_as(path, group, extra) as client:
                hello = client.call("hello", protocol=1)
                assert (hello["role"], hello["adhoc"]) == (role, role == "admin")
                client.call(allowed)
                assert not forbidden or client.refusal(forbidden)[0] == "forbidden"
