# SPDX-License-Identifier: Apache-2.0
"""A system service with a gateway, and a view from outside of all that it holds."""

import contextlib
import ctypes
import os
import signal
import subprocess
from pathlib import Path

from daemons import (
    cgroup_of,
    configure,
    connect,
    descendants,
    is_alive,
    is_listening,
    query,
    use_system_service,
)
from gateways import TOKENS, Gateway, write_tokens
from harness import DAEMON, UID, make_folder, wait_for
from postgres import free_port

PR_SET_CHILD_SUBREAPER = 36
ROLES = {"hairspring-db": "store", "hairspring-gate": "gateway", "hairspring-sand": "keeper"}


def children(pid):
    with contextlib.suppress(OSError):
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return []


def name_of(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text().strip()


def open_descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def kill_descendant(pid):
    """False if it has ended. The pidfd keeps the number from passing to a stranger meanwhile."""
    with contextlib.suppress(ProcessLookupError), open(os.pidfd_open(pid)) as handle:
        if pid in descendants(os.getpid()) and is_alive(pid):
            signal.pidfd_send_signal(handle.fileno(), signal.SIGKILL)
            return True
    return False


class Stand:
    def __init__(self, hs):
        # Orphans then come to this process, where they can be counted.
        assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
        self.hs = hs
        self.arguments, self.socket = use_system_service(hs)
        self.folder = Path(hs.env["STATE_DIRECTORY"])
        self.store = self.folder / "hairspring.db"
        self.log = hs.root / "daemon.log"
        self.address = f"127.0.0.1:{free_port()}"
        self.wrapper = []
        self.daemon = self.gateway = None
        self.strangers = set(descendants(os.getpid()))
        link = make_folder(self.arguments[-1].parent / "targets.d") / "project.toml"
        link.symlink_to(hs.dir / "hairspring.toml")

    def configure(self, settings=""):
        gateway = f'addr = "{self.address}", rate_limit = 0, tokens_file = "{write_tokens(self.hs)}"'
        configure(self.hs, f"{settings}\ngateway = {{ {gateway} }}\n")

    def delegate(self):
        """Gives the daemon a cgroup to arrange, if the user has a systemd to get one from."""
        runtime = Path(f"/run/user/{UID}")
        if (runtime / "systemd/private").exists():
            scope = ["--user", "--scope", "--quiet", "--collect", "--property=Delegate=yes"]
            self.wrapper = ["env", f"XDG_RUNTIME_DIR={runtime}", "systemd-run", *scope]

    def spawn(self):
        program, *arguments = [*self.wrapper, DAEMON, *self.arguments]
        with self.log.open("a") as log:
            self.daemon = self.hs.start(*arguments, program=program, stdout=log, stderr=log)
        self.gateway = Gateway(f"http://{self.address}", self.daemon, TOKENS["admin"])

    def start(self):
        self.spawn()
        wait_for(lambda: self.daemon.poll() is not None or self.answers(), "the daemon to answer")
        assert self.daemon.returncode is None, self.log.read_text()[-2000:]

    def answers(self):
        with contextlib.suppress(ConnectionError):
            return is_listening(self.socket) and self.gateway.request("GET", "/api/health").status == 200

    def connect(self):
        return connect(self.socket)

    def call(self, method, **params):
        with self.connect() as client:
            return client.call(method, **params)

    def ctl(self, *args):
        return self.hs.start("--system", *args)

    def stop(self):
        self.daemon.send_signal(signal.SIGINT)
        assert self.daemon.wait(30) == 0, self.log.read_text()[-2000:]

    def close(self):
        if self.daemon:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.daemon.send_signal(signal.SIGINT)
                self.daemon.wait(30)
        for pid in self.family():
            kill_descendant(pid)

    def with_role(self, role):
        """An executor is anything below a runner: also a guest, a compiler or a namespace's init."""
        if role == "daemon":
            return [self.daemon.pid]
        if role == "runner":
            return [pid for keeper in self.with_role("keeper") for pid in children(keeper)]
        if role == "executor":
            return [pid for runner in self.with_role("runner") for pid in descendants(runner)]
        return [pid for pid in children(self.daemon.pid) if ROLES.get(name_of(pid)) == role]

    def residents(self):
        return {role: pid for role in ("daemon", "store", "gateway") for pid in self.with_role(role)}

    def family(self):
        """Call it only when every client that the test started has been waited for."""
        for pid in set(children(os.getpid())) - self.strangers - {self.daemon and self.daemon.pid}:
            os.waitpid(pid, os.WNOHANG)
        return set(descendants(os.getpid())) - self.strangers

    def await_family(self, expected):
        try:
            wait_for(lambda: self.family() == set(expected()), "stray processes to end")
        except AssertionError as error:
            raise AssertionError(f"{error}: { {pid: name_of(pid) for pid in self.family()} }") from None

    def await_status(self, **expected):
        with self.connect() as client:
            wait_for(lambda: expected.items() <= client.call("daemon.status").items(), str(expected), 120)

    def await_descriptors(self, most):
        wait_for(lambda: open_descriptors(self.daemon.pid) <= most, "the daemon to close its descriptors")

    def settle(self, clients=0):
        """Waits until it has no job, only that many clients of ours, and only its resident processes."""
        self.await_status(running=0, queued=0, clients=clients + 2)  # the gateway, and the one that asks
        self.await_family(lambda: self.residents().values())

    def await_recovery(self):
        wait_for(self.answers, "the gateway and the store to answer")
        self.settle()

    def mounts(self):
        return len(Path(f"/proc/{self.daemon.pid}/mountinfo").read_text().splitlines())

    def cgroups(self):
        """Those below the delegated one, and those that were removed but that the kernel still holds."""
        lines = (cgroup_of(self.daemon.pid).parent / "cgroup.stat").read_text().splitlines()
        counts = dict(map(str.split, lines))
        return {
            "cgroups": int(counts["nr_descendants"]),
            "dying cgroups": int(counts["nr_dying_descendants"]),
        }

    def files(self):
        return {str(path.relative_to(self.folder)) for path in self.folder.rglob("*")}

    def assert_store_is_whole(self, path=None):
        assert query(path or self.store, "PRAGMA integrity_check") == [("ok",)]
        assert query(path or self.store, "PRAGMA foreign_key_check") == []
