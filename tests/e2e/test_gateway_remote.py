"""hairspringctl --server, from a project that has no daemon and no targets."""

import signal
import socket

import pytest
from ctl_support import bundle_path, listed
from daemons import ENDLESS_COMMAND, kill
from gateways import TOKENS, serve, write_dice, write_tokens
from harness import wait_for


@pytest.fixture
def gateway(new_project):
    server = new_project()
    write_dice(server)
    with serve(
        server, "--tokens-file", write_tokens(server), "--max-confirmations", 1, token=TOKENS["admin"]
    ) as served:
        yield served


@pytest.fixture
def client(new_project, gateway):
    project = new_project()
    project.env["HAIRSPRING_TOKEN"] = TOKENS["run"]
    yield project
    assert not project.state.exists()


def test_the_same_commands_work(client, gateway, hs):
    remote = ["--server", gateway.url + "/"]
    assert "dice" in client.run("targets", *remote).stdout
    report = client.run("test", "--seed", 3, *remote, expect=1).stdout
    assert f"replay --server {gateway.url}" in report and TOKENS["run"] not in report
    assert "reproduced:" in client.run("replay", bundle_path(report), *remote, expect=1).stdout

    (run,), (failure,) = listed(client, "results", *remote), listed(client, "failures", *remote)
    assert "not-six" in client.run("show", run["id"], *remote).stdout
    assert listed(client, "trials", run["id"], *remote)[-1]["verdict"] == "violation"
    assert "confirmed" in client.run("confirm", failure["id"], *remote, expect=1).stdout
    assert "<failure" in client.run("report", run["id"], "--format", "junit", *remote).stdout
    bundle = client.run("bundle", "show", failure["bundle_hash"], *remote).stdout
    assert bundle == (client.dir / bundle_path(report)).read_text()
    assert "deterministic" in client.run("doctor", "dice", *remote).stdout
    assert "role:    run\n" in client.run("status", *remote).stdout

    sweep = ["pubsub-buggy", "--sweep", "--seeds", "0..40"]
    here, there = hs.outcome(*sweep, expect=1), client.outcome(*sweep, *remote, expect=1)
    assert (here["sweep"], here["failure"]) == (there["sweep"], there["failure"])

    detached = client.run(*ENDLESS_COMMAND, "--detach", *remote).stdout.split()[-1]
    assert "cancelled" in client.run("cancel", detached, *remote).stdout


def test_an_admin_manages_tokens_and_stops_it(client, gateway):
    admin = [
        "--server",
        gateway.url,
        "--token-file",
        client.write("token", f"\ufeff{TOKENS['admin']}\r\n\r\n"),
    ]
    token = client.run("token", "add", "new", *admin).stdout.strip()
    assert gateway.get("/me", token=token)["role"] == "run"
    assert "needs the role 'admin'" in client.run("shutdown", "--server", gateway.url, expect=2).stderr
    client.run("shutdown", *admin)
    assert gateway.daemon.wait(30) == 0


@pytest.mark.parametrize("ending", ["interrupt", "kill", "gateway"])
def test_a_run_lives_as_long_as_its_client(client, gateway, ending):
    with client.start(*ENDLESS_COMMAND, "--format", "ndjson", "--server", gateway.url) as process:
        assert any('"progress"' in line for line in process.stdout)
        if ending == "gateway":
            kill(gateway.pid)
        else:
            process.send_signal(signal.SIGINT if ending == "interrupt" else signal.SIGKILL)
        output = "".join(process.communicate(timeout=30))
    code, words = {"interrupt": (130, '"cancelled"'), "kill": (-9, ""), "gateway": (2, "went away")}[ending]
    assert process.returncode == code and words in output
    wait_for(lambda: gateway.get("/runs")["runs"][0]["state"] == "cancelled", "the run to end")


def test_refusals_say_what_to_do(client, gateway):
    def error(*args, url=gateway.url, **env):
        done = client.run("--server", url, *args, env=env, expect=2)
        return done.stdout + done.stderr

    assert "HAIRSPRING_TOKEN" in error("results", HAIRSPRING_TOKEN=None)
    assert "not valid" in error("results", HAIRSPRING_TOKEN="wrong")
    assert "one token" in error("results", HAIRSPRING_TOKEN="a\r\nHost: b")
    assert "needs the role 'run'" in error("test", "dice", HAIRSPRING_TOKEN=TOKENS["read"])
    assert "only its own targets" in error("test", "--", "true")
    assert "the server defines" in error("test", "dice", "--memory-max", "1G")
    assert "status 404" in error("results", url=gateway.url + "/elsewhere")
    assert "http://" in error("results", url="localhost:7878")
    assert "give only one" in error("results", "--system")
    assert "/mcp" in error("mcp")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "cannot reach" in error("results", url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
