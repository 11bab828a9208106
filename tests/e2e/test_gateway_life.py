"""Turning the gateway on, its restarts, and clients that are slow or send too much."""

import contextlib
import http.client
import socket
from pathlib import Path

from daemons import configure, connect, descendants, foreground, kill, start, use_system_service
from gateways import TOKENS, Gateway, serve, write_tokens
from harness import DAEMON, wait_for
from prometheus_client.parser import text_string_to_metric_families

POST = "POST /api/replay HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


def programs(pid):
    return [Path(f"/proc/{child}/comm").read_text().strip() for child in descendants(pid)]


def logged_url(hs):
    log = hs.root / "daemon.log"
    wait_for(lambda: "listening on" in log.read_text(), "the gateway")
    return log.read_text().split("listening on ")[1].split()[0]


def reply_on(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply


def test_it_is_off_until_configured_and_in_a_daemon_that_a_client_started(hs):
    with foreground(hs) as daemon:
        hs.run("results")
        assert programs(daemon.pid) == ["hairspring-db"]
    configure(hs, f"{TOKENS['read']}:read\n", "tokens")
    configure(hs, '[gateway]\naddr = "127.0.0.1:0"\ntokens_file = "tokens"\n')
    with foreground(hs) as daemon:
        assert Gateway(logged_url(hs), daemon, TOKENS["read"]).get("/me")["role"] == "read"
    assert programs(start(hs)["pid"]) == ["hairspring-db"]


def test_a_tcp_socket_from_systemd_turns_it_on(hs):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # What systemd does for a socket unit.
        script = f'exec 3<&{listener.fileno()}; LISTEN_PID=$$ LISTEN_FDS=1 exec "$0"'
        with foreground(hs, "-c", script, DAEMON, program="bash", pass_fds=[listener.fileno()]) as daemon:
            gateway = Gateway(f"http://127.0.0.1:{listener.getsockname()[1]}", daemon)
            assert gateway.finish(gateway.start("pubsub-buggy"))["run"]["state"] == "failed"


def test_the_system_service_starts_with_no_tokens_and_lets_nobody_in_until_it_has_one(hs):
    arguments, path = use_system_service(hs)
    configure(hs, '[gateway]\naddr = "127.0.0.1:0"\n')
    with foreground(hs, *arguments, socket=path) as daemon:
        gateway = Gateway(logged_url(hs), daemon)
        assert "no tokens" in (hs.root / "daemon.log").read_text()
        gateway.get("/me", expect=401)
        token = hs.run("--system", "token", "add", "me", "--role", "read").stdout.strip()
        assert gateway.get("/me", token=token)["role"] == "read"


def test_an_address_that_is_bad_or_taken_is_named(hs):
    with serve(hs) as gateway:
        taken = gateway.url.removeprefix("http://")
        for address, words in (taken, "in use"), ("7878", "IP address and a port"):
            error = hs.run("serve", "--addr", address, expect=2).stderr
            assert address in error and words in error


def test_runs_go_on_while_a_dead_gateway_is_replaced(hs):
    with serve(hs, env={"SECRET": "x"}) as gateway:
        run = gateway.start_endless()
        seen = next(gateway.events(run))
        for _ in range(2):
            process = Path(f"/proc/{gateway.pid}")
            assert "Seccomp:\t2" in (process / "status").read_text()
            assert b"SECRET" not in (process / "environ").read_bytes()
            kill(gateway.pid)
            assert gateway.get(f"/runs/{run}")["run"]["state"] == "running"
        assert next(gateway.events(run, headers={"Last-Event-ID": str(seen[0])}))[0] == seen[0] + 1


def test_it_follows_a_run_of_another_daemon_on_the_store(hs):
    run = hs.run("test", "pubsub-atomic", "--detach", "-j", 1, "--budget-steps", 2**62).stdout.split()[-1]
    own_socket = start(hs)["socket"]
    with serve(hs) as gateway, connect(own_socket) as client:
        events = gateway.events(run)
        assert [next(events)[1] for _ in range(3)] == ["started", "progress", "progress"]
        assert "cancel it there" in gateway.post(f"/runs/{run}/cancel", expect=409)["error"]
        client.call("runs.cancel", id=run)
        assert list(events)[-1][2]["state"] == "cancelled"


def test_stalled_clients_make_way_for_others(hs):
    with serve(hs, "--max-connections", 8) as gateway, contextlib.ExitStack() as stack:
        events = gateway.events(gateway.start_endless())
        next(events)
        for text in ["", "GET /api/ru", POST + "Content-Length: 9\r\n\r\n{"] * 40:
            last = stack.enter_context(gateway.raw(text))
        assert gateway.metrics()["hairspring_http_connections"] <= 8
        assert next(events)[1] == "progress"
        last.sendall(b'"a":1}  ')
        assert reply_on(last).status == 400


def test_streams_leave_room_for_requests_and_other_clients(hs):
    with serve(
        hs, "--max-connections", 8, "--tokens-file", write_tokens(hs), token=TOKENS["admin"]
    ) as gateway:
        path = f"/api/runs/{gateway.start_endless()}/events"
        streams = [
            gateway.send("GET", path, token=TOKENS[role]) for role in ["read"] * 3 + ["run"] * 2 + ["admin"]
        ]
        assert [stream.status for stream in streams] == [200, 200, 429, 200, 200, 429]
        for stream in streams:
            stream.close()
        wait_for(lambda: gateway.metrics()["hairspring_http_streams"] == 0, "the streams to be let go")


def test_what_one_client_can_make_it_hold_is_bounded(hs):
    with (
        serve(hs, "--tokens-file", write_tokens(hs), token=TOKENS["admin"]) as gateway,
        contextlib.ExitStack() as stack,
    ):
        head = POST + f"Authorization: Bearer {TOKENS['run']}\r\n"
        with gateway.raw(head + f"Content-Length: {2**21 + 1}\r\n\r\n") as declared:
            assert reply_on(declared).status == 413
        with gateway.raw(
            head + "Transfer-Encoding: chunked\r\n\r\n" + f"10000\r\n{' ' * 2**16}\r\n" * 33 + "0\r\n\r\n"
        ) as sent:
            assert reply_on(sent).status == 413
        with gateway.raw(head + f"Padding: {'x' * 40000}\r\n\r\n") as padded:
            assert reply_on(padded).status == 431

        def status_of_large_post(role):
            return gateway.request("POST", "/api/replay", b" " * 10**5, token=TOKENS[role]).status

        for _ in range(20):
            stack.enter_context(gateway.raw(head + f"Content-Length: {2**21}\r\n\r\n" + " " * (2**21 - 1)))
        wait_for(lambda: status_of_large_post("run") == 429, "the client to be held back")
        assert status_of_large_post("admin") == 400
        stack.close()
        wait_for(lambda: status_of_large_post("run") == 400, "the client to be served again")


def test_metrics(hs):
    with serve(hs, "--workers", 1) as gateway:
        trials = gateway.finish(gateway.start("pubsub-buggy"))["run"]["trials"]
        gateway.start_endless(), gateway.start_endless(), gateway.get("/nothing", expect=404)
        text = gateway.request("GET", "/metrics", expect=200).body.decode()
    samples = {
        (sample.name.removeprefix("hairspring_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {
        ("jobs_running",): 1,
        ("jobs_queued",): 1,
        ("runs_total", "failed"): 1,
        ("runs_total", "passed"): 0,
        ("trials_total",): trials,
        ("http_requests_total", "201"): 3,
        ("http_requests_total", "404"): 1,
        ("http_request_duration_seconds_bucket", "+Inf"): 6,
    }
    assert {key: samples[key] for key in expected} == expected
