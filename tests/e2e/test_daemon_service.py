# SPDX-License-Identifier: Apache-2.0
"""hairspringd as a service: its command line, its configuration, and what it tells systemd."""

import contextlib
import grp
import os
import shutil
import signal
import socket
import tempfile
from pathlib import Path

import pytest
from daemons import EXAMPLE_CLIENT, configure, connect, foreground, in_own_mounts, start, use_system_service
from harness import AS_USER, DAEMON, make_folder, wait_for
from managers import Manager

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
        ("targets.d/a.toml", "[target.a]\nkind = \u201csim\u201d\n", ["a.toml:2", "curly quotes"]),
        ("targets.d/z.toml", TARGET.format("good"), ["z.toml", "already has a target 'good'"]),
    ],
    ids=["key", "group", "target", "quotes", "twice"],
)
def test_bad_configuration_is_named_to_whoever_starts_the_daemon(hs, name, text, words):
    configure(hs, TARGET.format("good"), "targets.d/good.toml")
    demos = len(list((DAEMON.parent.parent / "libexec/hairspring/models").iterdir()))
    assert f" {demos + 1} targets" in hs.run("--check-config", program=DAEMON).stdout
    configure(hs, text, name)
    for done in (hs.run("--check-config", program=DAEMON, expect=2), hs.run("results", expect=2)):
        assert all(word in done.stderr for word in words), done.stderr


@pytest.mark.parametrize("key", ["tokens_file", "tls_cert", "tls_key"])
def test_the_check_reads_the_files_of_the_gateway(hs, key):
    configure(hs, f'[gateway]\n{key} = "secret"\n')
    assert "hairspring/secret" in hs.run("--check-config", program=DAEMON, expect=2).stderr
    configure(hs, "0123456789abcdef:read\n", "secret")
    hs.run("--check-config", program=DAEMON)
    if key == "tokens_file":
        configure(hs, "0123456789abcdef:raed\n", "secret")
        assert "secret:1" in hs.run("--check-config", program=DAEMON, expect=2).stderr


def test_the_check_warns_of_an_address_that_the_system_unit_would_hide(hs):
    config = configure(hs, 'gateway.addr = "127.0.0.1:7878"\n')
    check = ["--check-config", "--config", config]
    assert "PrivateNetwork=yes" in hs.run("--system", *check, program=DAEMON).stderr
    assert not hs.run(*check, program=DAEMON).stderr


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


def test_a_bad_file_at_sighup_is_logged_and_changes_nothing(hs):
    configure(hs, TARGET.format("kept"))
    with foreground(hs) as daemon, connect(daemon.socket) as client:
        configure(hs, "[retention]\nmax_size = 'big'\n")
        daemon.send_signal(signal.SIGHUP)
        log = hs.root / "daemon.log"
        wait_for(lambda: "the old configuration stays" in log.read_text(), "the log to say why")
        assert "hairspringd.toml:2" in log.read_text() and "max_size" in log.read_text()
        assert client.call("runs.start", target="kept")["run"]["state"] == "failed"


@pytest.mark.skipif(not AS_USER, reason="only root can connect as other users")
def test_a_refusal_names_the_group_to_join(hs):
    runners, admins = [group for group in grp.getgrall() if 0 < group.gr_gid < 1000][:2]

    def refusal(groups, *command):
        return hs.run("--system", *command, user=60001, group=60001, extra_groups=groups, expect=2).stderr

    with contextlib.closing(Manager(hs)) as manager:
        configure(hs, f'run_group = "{runners.gr_name}"\nadmin_group = "{admins.gr_name}"\n')
        manager.start()
        path = manager.path
        assert f"join the group '{runners.gr_name}'" in refusal([], "results")
        hs.dir.chmod(0o777)
        for command in ["test -- /bin/true", "gc --older-than 1d", "backup copy.db", "token list"]:
            assert f"join the group '{admins.gr_name}'" in refusal([runners.gr_gid], *command.split())
        hs.run("--system", "backup", "copy.db", user=60001, group=60001, extra_groups=[admins.gr_gid])
        assert (hs.dir / "copy.db").stat().st_uid == 60001

        for closed, mode in [(path, 0o660), (path.parent, 0o750)]:
            os.chown(closed, -1, runners.gr_gid)
            closed.chmod(mode)
            assert f"{path}; join the group '{runners.gr_name}'" in refusal([], "results")


def test_a_target_that_the_service_cannot_read_names_the_path_and_the_cause(hs):
    arguments, path = use_system_service(hs)
    # The mounts that systemd makes. /var/tmp stands for both temporary folders, since the test is in /tmp.
    private = make_folder(hs.root / "systemd-private-0-hairspringd.service-0/tmp")
    inaccessible = make_folder(hs.root / "systemd/inaccessible/dir")
    inaccessible.chmod(0)
    mounts = in_own_mounts(hs, f"mount --bind {private} /var/tmp; mount --bind {inaccessible} /home")
    closed = hs.write("closed/model.c", "").parent
    (hs.dir / "link").symlink_to("/home/someone/program")

    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as temporary,
        foreground(hs, *mounts, DAEMON, *arguments, program="unshare", socket=path),
        connect(path) as client,
    ):
        os.chmod(temporary, 0o755)
        program = shutil.copy("/bin/true", temporary)
        for command, cwd in [(program, hs.dir), ("./true", temporary)]:
            done = hs.run("--system", "test", "--", command, cwd=cwd, expect=2)
            assert f"cannot read {program}: PrivateTmp=yes" in done.stdout + done.stderr

        def error(**keys):
            definition = {"name": "t", "kind": "process", "command": ["/bin/true"]} | keys
            return client.call("runs.start", definition=definition, project=str(hs.dir))["outcome"]["error"]

        assert "which is /home/someone/program: ProtectHome=yes" in error(command=["./link"])
        assert "/home/someone: ProtectHome=yes" in error(cwd="/home/someone")
        assert "system service" not in error(command=["./absent"])
        closed.chmod(0)
        assert f"{closed} (uid {closed.stat().st_uid}, mode 0000) is closed" in error(
            paths=["closed/model.c"]
        )
        closed.chmod(0o700)

        (make_folder(arguments[-1].parent / "targets.d") / "a.toml").symlink_to(
            "/home/someone/hairspring.toml"
        )
        assert "/home/someone/hairspring.toml: ProtectHome=yes" in client.refusal("daemon.reload")[1]
    inaccessible.chmod(0o700)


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
