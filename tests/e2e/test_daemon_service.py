# SPDX-License-Identifier: Apache-2.0
"""hairspringd as a service: its command line, its configuration, and what it tells systemd."""

import shutil
import signal
import socket
from pathlib import Path

import pytest
from daemons import EXAMPLE_CLIENT, configure, connect, foreground, start
from harness import DAEMON, make_folder

TARGET = '[target.{}]\nkind = "sim"\nsim = "lock-lease"\n'


def datagram_socket(path):
    receiver = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    receiver.bind(str(path))
    receiver.settimeout(30)
    path.chmod(0o666)
    return receiver


def receive_until(receiver, wanted):
    while wanted not in (lines := receiver.recv(65536).decode().splitlines()):
        pass
    return lines


def test_the_command_line(hs):
    assert "Examples:" in hs.run("--help", program=DAEMON).stdout
    assert hs.run("--version", program=DAEMON).stdout.startswith("hairspringd 0.")
    assert "unknown option --sytem" in hs.run("--sytem", program=DAEMON, expect=2).stderr
    assert "missing.toml" in hs.run("--config", "missing.toml", program=DAEMON, expect=2).stderr
    with foreground(hs):
        assert "another daemon" in hs.run(program=DAEMON, expect=2).stderr


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("hairspringd.toml", "\nmax_runing = 2\n", ["hairspringd.toml:2", "'max_running'"]),
        ("hairspringd.toml", 'run_group = "no such"\n', ["hairspringd.toml:1", "no group"]),
        ("targets.d/a.toml", '[target.a]\nkind = "sim"\nsmi = "x"\n', ["a.toml:3", "'sim'"]),
        ("targets.d/z.toml", TARGET.format("good"), ["z.toml", "already has a target 'good'"]),
    ],
    ids=["key", "group", "target", "twice"],
)
def test_bad_configuration_is_named_to_whoever_starts_the_daemon(hs, name, text, words):
    configure(hs, TARGET.format("good"), "targets.d/good.toml")
    assert "4 targets" in hs.run("--check-config", program=DAEMON).stdout
    configure(hs, text, name)
    for done in (hs.run("--check-config", program=DAEMON, expect=2), hs.run("results", expect=2)):
        assert all(word in done.stderr for word in words), done.stderr


def test_a_reload_takes_good_configuration_and_keeps_the_old_otherwise(hs):
    with connect(start(hs)["socket"]) as client:
        config = configure(hs, "max_running = 1\n")
        (make_folder(config.parent / "targets.d") / "link.toml").symlink_to(
            hs.write("hairspring.toml", TARGET.format("linked"))
        )
        client.call("daemon.reload")
        runs = [client.detach(), client.detach()]
        configure(hs, "max_running = 'many'\n")
        assert "hairspringd.toml:1" in client.refusal("daemon.reload")[1]
        assert client.run(runs[1])["state"] == "queued"
        configure(hs, "max_running = 3\n")
        client.call("daemon.reload")
        assert client.run(runs[1])["state"] == "running"
        run = client.call("runs.start", target="linked")["run"]
        assert (run["state"], run["project"]) == ("failed", str(hs.dir))


@pytest.mark.skipif(not shutil.which("systemd-socket-activate"), reason="systemd is not installed")
def test_socket_activation_and_notifications(hs):
    path, notify = make_folder(hs.state) / "control.sock", hs.root / "notify"
    variables = hs.env | {"NOTIFY_SOCKET": notify, "WATCHDOG_USEC": 200_000}
    activate = ["-l", path, *(f"--setenv={name}={value}" for name, value in variables.items()), DAEMON]
    with (
        datagram_socket(notify) as manager,
        foreground(hs, *activate, program="systemd-socket-activate", ready=Path.exists) as daemon,
    ):
        assert start(hs)["pid"] == daemon.pid
        receive_until(manager, "READY=1")
        with connect(path) as client:
            client.detach()
        receive_until(manager, "STATUS=1 running, 0 queued")
        for _ in range(3):
            receive_until(manager, "WATCHDOG=1")
        daemon.send_signal(signal.SIGHUP)
        assert receive_until(manager, "RELOADING=1")[1].startswith("MONOTONIC_USEC=")
        receive_until(manager, "READY=1")
        daemon.terminate()
        receive_until(manager, "STOPPING=1")
        manager.close()
        assert daemon.wait(30) == 0
    assert path.exists(), "the socket is systemd's, and must outlive the daemon"


def test_journal_entries_carry_the_run_id(hs):
    private = ["--user", "--map-root-user", "--mount"]
    if (
        hs.run(*private, "mount", "-t", "tmpfs", "none", "/run", program="unshare", expect=None).returncode
        != 0
    ):
        pytest.skip("user namespaces are forbidden here")
    # The daemon's /run is a private one, where the journal's socket is the test's.
    script = f"""
        mount -t tmpfs none /run && mkdir -p /run/systemd/journal &&
        ln -s {hs.root}/journal /run/systemd/journal/socket &&
        JOURNAL_STREAM=$(stat -c %d:%i {hs.root}/daemon.log) exec {DAEMON}
    """
    with (
        datagram_socket(hs.root / "journal") as journal,
        foreground(hs, *private, "sh", "-c", script, program="unshare", ready=Path.exists) as daemon,
    ):
        assert b"is ready" in journal.recv(65536)
        client = hs.write("client.py", EXAMPLE_CLIENT.read_text())
        output = hs.run(client, daemon.socket, "pubsub-buggy", program="/usr/bin/python3").stdout
        run = output.splitlines()[-2].split()[0]
        entry = receive_until(journal, f"HAIRSPRING_RUN_ID={run}")
    assert "PRIORITY=6" in entry and any(line.startswith(f"MESSAGE={run}: testing") for line in entry)
    assert (hs.root / "daemon.log").read_text() == ""
