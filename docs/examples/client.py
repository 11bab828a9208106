# SPDX-License-Identifier: Apache-2.0
"""A client of the control protocol. Usage: client.py SOCKET TARGET"""

import itertools
import socket
import sys
from collections.abc import Callable
from typing import Any

import msgpack


class Refused(Exception):
    def __init__(self, error: dict[str, str]) -> None:
        super().__init__(error["message"])
        self.code = error["code"]


class Client:
    def __init__(self, path: str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.reader = self.socket.makefile("rb")
        self.ids = itertools.count(1)

    def send(self, method: str, **params: object) -> int:
        request_id = next(self.ids)
        body = msgpack.packb({"id": request_id, "method": method, "params": params})
        self.socket.sendall(len(body).to_bytes(4, "big") + body)
        return request_id

    def receive(self) -> Any:
        header = self.reader.read(4)
        if not header:
            raise ConnectionResetError("the daemon closed the connection")
        return msgpack.unpackb(self.reader.read(int.from_bytes(header, "big")))

    def call(
        self, method: str, on_event: Callable[[str, Any], None] = lambda *_: None, **params: object
    ) -> Any:
        self.send(method, **params)
        while "event" in (reply := self.receive()):
            on_event(reply["event"], reply["data"])
        if "error" in reply:
            raise Refused(reply["error"])
        return reply["result"]


if __name__ == "__main__":
    client = Client(sys.argv[1])
    client.call("hello", protocol=1)
    result = client.call("runs.start", lambda event, data: print(event), target=sys.argv[2])
    print(result["run"]["id"], result["outcome"]["status"])
    if failure := result["outcome"]["failure"]:
        print(client.call("bundles.replay", bundle=failure["bundle"])["outcome"]["summary"])
