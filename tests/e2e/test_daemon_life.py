# SPDX-License-Identifier: Apache-2.0
"""How a user's daemon is found, started, replaced and stopped."""

import fcntl
import json
import os
import select
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from daemons import ENDLESS_COMMAND, configure, connect, foreground, is_alive, kill, start, status
from harness import AS_USER, CTL, PREFIX, SANITIZED, make_folder, wait_for

NEW_CONTAINER = ["--user", "--map-current-user", "--mount"]


@pytest.fixture
def started(hs):
    """Like start, for daemons that the project would not find again to stop."""
    pids = []

    def start_and_remember(*args, **more):
        daemon = start(hs, *args, **more)
        pids.append(daemon["pid"])
        return daemon

    yield start_and_remember
    for pid in filter(is_alive, pids):
        os.kill(pid, signal.SIGTERM)
    wait_for(lambda: not any(map(is_alive, pids)), "the daemons to stop")


def test_a_started_daemon_keeps_nothing_of_its_starter(hs):
    reader, writer = os.pipe()
    hs.run("results", pass_fds=[writer], env={"PASSWORD": "x"})
    os.close(writer)
    assert select.select([reader], [], [], 0)[0], "something still holds the starter's descriptor"
    os.close(reader)

    pid = status(hs)["pid"]
    process = Path(f"/proc/{pid}")
    names = {entry.partition("=")[0] for entry in (process / "environ").read_text().split("\0") if entry}
    assert names == ({"ASAN_OPTIONS", "UBSAN_OPTIONS"} if SANITIZED else set())
    assert os.readlink(process / "cwd") == "/"
    assert os.getsid(pid) != os.getsid(0)
    streams = [os.readlink(process / f"fd/{fd}") for fd in range(3)]
    assert streams == ["/dev/null", "/dev/null", str(hs.state / "hairspringd.log")]
    assert all(path.stat().st_mode & 0o077 == 0 for path in [hs.state, *hs.state.iterdir()])


def test_racing_clients_start_one_daemon(hs):
    clients = [hs.start("results", "--json") for _ in range(16)]
    assert [(client.communicate()[1], client.returncode) for client in clients] == [("", 0)] * 16
    assert (hs.state / "hairspringd.log").read_text().count("is ready") == 1


def test_it_exits_when_idle_and_not_while_it_has_a_client_or_a_run(hs):
    configure(hs, "idle_exit_secs = 1\n")
    hs.run("results")
    (path,) = hs.state.glob("*.sock")
    with connect(path) as client:
        assert not select.select([client.socket], [], [], 1.3)[0]
        run = client.detach(budget={"max_steps": 2**62, "wall_secs": 2})
    wait_for(lambda: not is_alive(client.hello["pid"]), "the idle exit")
    assert not list(hs.state.glob("*.sock*"))
    with connect(start(hs)["socket"]) as client:
        assert client.run(run)["state"] == "passed"


def test_a_client_retries_across_an_exit(hs):
    path = start(hs)["socket"]
    hs.run("shutdown")
    # An exiting daemon: it holds the lock, and drops a connection that it never answered.
    leaving = (
        "import fcntl, os, socket, sys\n"
        "lock = open(sys.argv[1] + '.lock', 'w'); fcntl.flock(lock, fcntl.LOCK_EX)\n"
        "server = socket.socket(socket.AF_UNIX); server.bind(sys.argv[1]); server.listen()\n"
        "print(flush=True); server.accept()[0].recv(1)\n"
    )
    with hs.start("-c", leaving, path, program="/usr/bin/python3") as old:
        old.stdout.readline()
        hs.run("results")
    assert old.returncode == 0
    with open(f"{path}.lock") as lock, pytest.raises(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_daemon_of_an_older_build_is_replaced_once_idle(hs):
    prefix = shutil.copytree(PREFIX, hs.root / "prefix", symlinks=True)
    ctl = {"program": prefix / "bin/hairspringctl"}
    old = start(hs, **ctl)
    with connect(old["socket"]) as client:
        run = client.detach()
    os.utime(prefix / "bin/hairspringd")
    assert start(hs, **ctl)["pid"] == old["pid"]
    hs.run("cancel", run, **ctl)
    wait_for(lambda: not is_alive(old["pid"]), "the old daemon to finish")

    idle = start(hs, **ctl)
    os.utime(prefix / "bin/hairspringd")
    new = start(hs, **ctl)
    assert not is_alive(idle["pid"])
    assert len({old["build"], idle["build"], new["build"]}) == 3
    hs.run("shutdown", **ctl)


def test_shells_share_a_daemon_and_a_container_gets_its_own(hs):
    if hs.run(*NEW_CONTAINER, "true", program="unshare", expect=None).returncode != 0:
        pytest.skip("user namespaces are forbidden here")
    with foreground(hs) as ours, connect(ours.socket) as client:
        assert start(hs, cwd=hs.home, start_new_session=True)["pid"] == ours.pid
        run = client.detach()
        script = f"{CTL} cancel {run}; {CTL} status --json; {CTL} shutdown >&2"
        inside = hs.run(*NEW_CONTAINER, "sh", "-c", script, program="unshare")
        theirs = json.loads(inside.stdout)
        assert theirs["pid"] != ours.pid and theirs["store"] == client.hello["store"]
        assert "cancel it there" in inside.stderr
        assert client.run(run)["state"] == "running"


def test_db_gives_a_private_daemon_however_it_is_spelt(hs, started):
    private = started("--db", "new/folder/runs.db")
    assert private["store"] == str(hs.dir / "new/folder/runs.db")
    assert started("--db", hs.dir / "new/../new/folder/runs.db")["pid"] == private["pid"]
    assert started()["pid"] != private["pid"]


def test_a_deleted_store_is_not_written_to(hs, started):
    old = started("--db", "data/runs.db")
    shutil.rmtree(hs.dir / "data")
    hs.run("--db", "data/runs.db", "test", "pubsub-buggy", expect=1)
    assert started("--db", "data/runs.db")["pid"] != old["pid"]
    assert "pubsub-buggy" in hs.run("--db", "data/runs.db", "results").stdout


def test_the_xdg_folders_are_used_and_the_runtime_one_is_optional(hs, started):
    state, runtime = hs.home / ".local/state/hairspring", make_folder(hs.root / "run")
    without = started(env={"HAIRSPRING_STATE_DIR": None})
    assert Path(without["store"]).parent == Path(without["socket"]).parent == state
    env = {
        "HAIRSPRING_STATE_DIR": None,
        "XDG_RUNTIME_DIR": str(runtime),
        "XDG_STATE_HOME": str(hs.root / "s"),
    }
    daemon = started(env=env)
    assert Path(daemon["socket"]).parent == runtime / "hairspring"
    assert Path(daemon["store"]).parent == hs.root / "s/hairspring"


def test_with_no_writable_home_a_private_temporary_folder_is_used(hs, started):
    hs.home.chmod(0o500)
    env = {"HAIRSPRING_STATE_DIR": None, "TMPDIR": str(make_folder(hs.root / "tmp"))}
    folder = Path(started(env=env)["store"]).parent
    assert folder.parent == hs.root / "tmp" and folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o777)
    assert "not a folder of your own" in hs.run("results", env=env, expect=2).stderr
    if AS_USER:
        folder.chmod(0o700)
        os.chown(folder, 60001, 60001)
        assert "not a folder of your own" in hs.run("results", env=env, expect=2).stderr


def test_a_path_may_be_longer_than_a_socket_address(hs, started):
    env = {"HAIRSPRING_STATE_DIR": str(hs.root / ("long " * 40) / "state")}
    assert len(started(env=env)["socket"]) > 200
    hs.run("test", "pubsub-buggy", expect=1, env=env)


@pytest.mark.skipif(not AS_USER, reason="only root can listen as another user")
def test_nothing_is_sent_to_another_users_socket(hs):
    path = make_folder(hs.state) / "control.sock"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        path.chmod(0o666)
        listener.listen()
        assert "belongs to another user" in hs.run("results", expect=2).stderr
        with listener.accept()[0] as connection:
            assert connection.recv(1) == b""


def test_shutdown_cancels_runs_and_returns_when_the_process_is_gone(hs):
    daemon = start(hs)
    with hs.start(*ENDLESS_COMMAND) as waiting:
        wait_for(lambda: status(hs)["running"], "the run to start")
        hs.run("shutdown")
        assert not is_alive(daemon["pid"])
        assert waiting.wait(30) == 130
    with connect(start(hs)["socket"]) as client:
        (run,) = client.call("runs.list")["runs"]
    assert (run["state"], run["error"]) == ("cancelled", "the daemon was shut down")


def test_a_client_whose_daemon_is_killed_says_so(hs):
    daemon = start(hs)
    with hs.start(*ENDLESS_COMMAND, stderr=subprocess.STDOUT) as waiting:
        wait_for(lambda: status(hs)["running"], "the run to start")
        kill(daemon["pid"])
        assert "the daemon went away" in waiting.communicate(timeout=30)[0]
    assert waiting.returncode == 2
