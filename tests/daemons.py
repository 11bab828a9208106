# SPDX-License-Identifier: Apache-2.0
"""Starting hairspringd and speaking its protocol, with the client that the manual gives."""

import contextlib
import json
import os
import runpy
import signal
import sqlite3
from pathlib import Path

import pytest
from harness import DAEMON, REPOSITORY, UID, give_to_user, make_folder, wait_for

EXAMPLE_CLIENT = REPOSITORY / "docs/examples/client.py"
_example = runpy.run_path(str(EXAMPLE_CLIENT))
Refused = _example["Refused"]

# A run that goes on until it is cancelled.
ENDLESS = {
    "target": "pubsub-atomic",
    "jobs": 1,
    "budget": {"max_steps": 2**62, "max_trials": 2**62, "wall_secs": 100},
}
ENDLESS_COMMAND = ["test", "pubsub-atomic", "--jobs", 1, "--budget-steps", 2**62, "--budget-secs", 100]


class Client(_example["Client"]):
    def __init__(self, path):
        super().__init__(path)
        self.socket.settimeout(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.reader.close()
        self.socket.close()

    def send(self, method, **params):
        # A daemon that refuses a connection may close it first; its reason can still be read.
        with contextlib.suppress(BrokenPipeError):
            return super().send(method, **params)

    def refusal(self, method, **params):
        try:
            result = self.call(method, **params)
        except Refused as refused:
            return refused.code, str(refused)
        raise AssertionError(f"{method} was answered with {result}")

    def until(self, event):
        while (reply := self.receive()).get("event") != event:
            assert "event" in reply, reply
        return reply["data"]

    def answer(self, call):
        while "event" in (reply := self.receive()) or reply["id"] != call:
            pass
        return reply

    def detach(self, **params):
        return self.call("runs.start", detach=True, **(ENDLESS | params))["run"]["id"]

    def run(self, run_id):
        return self.call("runs.get", id=run_id)["run"]


def connect(path, **hello):
    client = Client(path)
    client.hello = client.call("hello", protocol=1, **hello)
    return client


def configure(hs, text, name="hairspringd.toml"):
    path = hs.home / ".config/hairspring" / name
    make_folder(path.parent)
    path.write_text(text)
    return give_to_user(path)


def status(hs, *args, **more):
    return json.loads(hs.run("status", "--json", *args, **more).stdout)


def start(hs, *args, **more):
    """Has hairspringctl start a daemon if there is none, and returns its status."""
    hs.run("results", *args, **more)
    return status(hs, *args, **more)


def is_listening(path):
    with contextlib.suppress(FileNotFoundError, ConnectionRefusedError), connect(path):
        return True
    return False


@contextlib.contextmanager
def foreground(hs, *args, program=DAEMON, socket=None, ready=is_listening, **more):
    """A daemon that is the test's own child. It must exit cleanly, unless the test has waited for it."""
    with open(hs.root / "daemon.log", "a") as log:
        daemon = hs.start(*args, program=program, stdout=log, stderr=log, **more)
    daemon.socket = socket or hs.state / "control.sock"
    try:
        wait_for(lambda: daemon.poll() is not None or ready(daemon.socket), "the daemon to listen")
        assert daemon.returncode is None, (hs.root / "daemon.log").read_text()
        yield daemon
        if daemon.returncode is None:
            daemon.terminate()
            assert daemon.wait(30) == 0
    finally:
        daemon.kill()
        daemon.wait()


def use_system_service(hs):
    """Points --system at the project's own folders. Returns the daemon's arguments, and its socket."""
    path = make_folder(hs.root / "run") / "control.sock"
    hs.env |= {"HAIRSPRING_SYSTEM_SOCKET": str(path), "STATE_DIRECTORY": str(hs.root / "service")}
    return ["--system", "--config", configure(hs, "")], path


def in_own_mounts(hs, script):
    """Arguments for unshare that run a shell script where it may mount, and then the rest as the user."""
    private = ["--user", "--map-root-user", "--mount"]
    if hs.run(*private, "mount", "-t", "tmpfs", "none", hs.home, program="unshare", expect=None).returncode:
        pytest.skip("user namespaces are forbidden here")
    as_user = f"unshare --user --map-user={UID} --map-group={UID}"
    return [*private, "sh", "-ec", f'{script}\nexec {as_user} "$@"', "sh"]


def query(path, sql, *values):
    """Runs SQL on a store."""
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql, values).fetchall()


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def descendants(pid):
    found = []
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in map(int, (task / "children").read_text().split()):
                found += [child, *descendants(child)]
    return found


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not is_alive(pid), "the daemon to die")


@contextlib.contextmanager
def stuck_store(client):
    """Stops the store's process, and yields its id. A new daemon starts no job until the store has told
    it which runs the last one left, so the store gets to answer once first."""
    client.call("runs.list")
    writer = descendants(client.hello["pid"])[0]
    os.kill(writer, signal.SIGSTOP)
    try:
        yield writer
    finally:
        os.kill(writer, signal.SIGCONT)


def cgroup_of(pid):
    return Path("/sys/fs/cgroup" + Path(f"/proc/{pid}/cgroup").read_text().strip().rpartition("0::")[2])


def resident_kib(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024


def cpu_seconds(pid):
    """Its own, and that of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def limit_files(hs, pid, most):
    hs.run("--pid", pid, f"--nofile={most}:", program="prlimit")


# What takes a store back to each older schema from the one after it.
BACK_TO = {
    5: "DROP TABLE jobs; DROP TABLE refusals; DROP TABLE postings; DROP TABLE workers;",
    4: """ALTER TABLE trials DROP exit_code; ALTER TABLE trials DROP signal; ALTER TABLE trials DROP syscalls;
          ALTER TABLE trials DROP elapsed_ms; ALTER TABLE failures DROP is_further;
          ALTER TABLE failures DROP trials;""",
    3: """DROP TRIGGER drop_bundle; DROP INDEX runs_by_end; DROP INDEX runs_left;
          ALTER TABLE runs DROP heir; ALTER TABLE runs DROP note; ALTER TABLE runs DROP awaited_until;""",
    2: "ALTER TABLE trials DROP work; ALTER TABLE trials DROP flaws;",
    1: "DROP TABLE tokens; DROP INDEX failures_by_bundle; ALTER TABLE trials DROP marks;",
}
