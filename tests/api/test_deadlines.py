"""The gateway's deadlines and heartbeats, which take half a minute to see."""

import contextlib
import select
import time

from gateways import serve


def drip(connection, seconds):
    """Sends a byte a second until the gateway answers or closes. Returns what it sent."""
    for _ in range(seconds):
        if select.select([connection], [], [], 1)[0]:
            with contextlib.suppress(ConnectionResetError):
                return connection.recv(4096)
            return b""
        connection.sendall(b" ")
    raise AssertionError(f"still listened to after {seconds} s")


def test_dripping_clients_are_cut_off_and_quiet_streams_are_not(hs):
    with serve(hs, "--workers", 1) as gateway:
        running, queued = gateway.start_endless(), gateway.start("pubsub-buggy")
        stream = gateway.send("GET", f"/api/runs/{queued}/events")
        remote = hs.start("test", "pubsub-buggy", "--server", gateway.url)
        head = "POST /api/runs HTTP/1.1\r\nHost: localhost\r\n"
        with gateway.raw(head + "Content-Length: 999\r\n\r\n{") as body, gateway.raw(head + "A: b") as header:
            began = time.monotonic()
            assert drip(header, 20) == b""
            assert drip(body, 30).startswith(b"HTTP/1.1 408 ")
            assert time.monotonic() - began > 25

        gateway.post(f"/runs/{running}/cancel")
        text = stream.read().decode()
        assert text.startswith(":\n\n:\n\n") and '"failed"' in text
        assert "FAILED" in remote.communicate(timeout=60)[0]
