# SPDX-License-Identifier: Apache-2.0
"""What systemd does for the system service: it holds the socket, starts daemons and stores descriptors."""

import os
import signal
import socket
import threading

from daemons import configure, connect, use_system_service
from harness import DAEMON, wait_for


class Manager:
    def __init__(self, hs):
        self.hs = hs
        self.arguments, self.path = use_system_service(hs)
        self.store = hs.root / "service/hairspring.db"
        self.listener = self.bind(self.path, socket.SOCK_STREAM)
        self.listener.listen(128)
        self.notices = self.bind(hs.root / "notify", socket.SOCK_DGRAM)
        self.stored = []
        self.daemon = None
        self.stopped = threading.Event()
        self.reader = threading.Thread(target=self.read_notices)
        self.reader.start()
        configure(hs, "max_running = 1\n")

    @staticmethod
    def bind(path, kind):
        bound = socket.socket(socket.AF_UNIX, kind)
        bound.bind(str(path))
        path.chmod(0o666)
        return bound

    def read_notices(self):
        while True:
            text, fds, _, _ = socket.recv_fds(self.notices, 4096, 1)
            if text == b"close":
                return
            if text == b"exited":
                self.stopped.set()
            elif text.startswith(b"FDSTORE=1\n"):
                self.stored += fds
            elif text.startswith(b"FDSTOREREMOVE=1\n"):
                self.forget()

    def forget(self):
        while self.stored:
            os.close(self.stored.pop())

    def start(self, program=DAEMON):
        fds = [self.listener.fileno(), *self.stored]
        moves = " ".join(f"{3 + index}<&{fd}" for index, fd in enumerate(fds))
        script = f'LISTEN_PID=$$ LISTEN_FDS={len(fds)} exec "$@" {moves}'
        with open(self.hs.root / "daemon.log", "a") as log:
            self.daemon = self.hs.start(
                *["-c", script, "bash", program, *self.arguments],
                program="bash",
                pass_fds=fds,
                stdout=log,
                stderr=log,
                env={"NOTIFY_SOCKET": self.notices.getsockname()},
            )

    def wait(self):
        code = self.daemon.wait(30)
        self.stopped.clear()
        self.notices.sendto(b"exited", self.notices.getsockname())
        assert self.stopped.wait(30)
        return code

    def stop(self):
        self.daemon.terminate()
        assert self.wait() == 0

    def restart(self):
        self.stop()
        self.start()

    def call(self, method, **params):
        with connect(self.path) as client:
            return client.call(method, **params)

    def detach(self, **params):
        return self.call("runs.start", detach=True, **params)["run"]["id"]

    def await_queued(self, count):
        def load():
            status = self.call("daemon.status")
            return status["running"], status["queued"]

        wait_for(lambda: load() == (1, count), "the queue to fill")

    def close(self):
        self.daemon.send_signal(signal.SIGINT)
        self.daemon.wait(30)
        self.notices.sendto(b"close", self.notices.getsockname())
        self.reader.join()
        self.forget()
        self.listener.close()
        self.notices.close()
