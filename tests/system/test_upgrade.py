# SPDX-License-Identifier: Apache-2.0
"""A package's life: install, upgrade, restore and removal."""

import re
import socket
import threading
from pathlib import Path

from harness import CTL, wait_for
from machine import JOB, SERVICE, SETTINGS, TARGETS, Caller, apt, debs, serve_bank, sh, unit_fact

CONTROL = "/run/hairspring/control.sock"


def purge():
    if CTL.exists():
        (TARGETS / "bank.toml").unlink(missing_ok=True)
        apt("purge", "hairspring", "hairspring-dev")


def leftovers():
    return sh("find", "/etc", "/run", "/usr", "/var", "-xdev", "-name", "*hairspring*").split()


def next_version(deb, folder):
    tree = folder / deb.stem
    sh("dpkg-deb", "--raw-extract", deb, tree)
    control = tree / "DEBIAN/control"
    control.write_text(re.sub(r"(Version: |hairspring \(= )", r"\g<1>1:", control.read_text()))
    sh("dpkg-deb", "--build", "-Znone", tree, folder / deb.name)
    return folder / deb.name


class Knocker(threading.Thread):
    """Connects again and again, and keeps the errors."""

    def __init__(self):
        super().__init__()
        self.done, self.knocks, self.errors = threading.Event(), 0, []

    def run(self):
        while not self.done.wait(0.05):
            with socket.socket(socket.AF_UNIX) as attempt:
                self.knocks += 1
                if error := attempt.connect_ex(CONTROL):
                    self.errors.append(error)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.done.set()
        self.join()


def assert_starts_at_the_first_call(hs):
    assert unit_fact("ActiveState", "hairspringd.socket") == "active"
    assert unit_fact("ActiveState", "hairspringd-gateway.socket") == "inactive"
    assert unit_fact("ActiveState") == "inactive"
    serve_bank()
    Caller(hs, "hairspring").outcome("bank", expect=1)
    assert unit_fact("ActiveState") == "active"


def test_the_deb_starts_at_the_first_call_and_purges_cleanly(hs):
    purge()
    apt("install", *debs())
    assert_starts_at_the_first_call(hs)
    sh("systemctl", "enable", "--now", "hairspring-sweep@bank.timer")
    sh("rm", "-rf", *Path("/etc/systemd/system").glob("hairspring-sweep@*.d"))
    purge()
    assert leftovers() == []
    assert sh("pgrep", "--uid", "hairspring", expect=1) == ""
    assert sh("systemctl", "list-units", "--no-legend", "hairspring*") == ""


def test_an_upgrade_keeps_data_settings_callers_and_queued_runs(member, tmp_path):
    settings = "max_running = 1\n" + SETTINGS.read_text()
    SETTINGS.write_text(settings)
    sh("systemctl", "restart", SERVICE)
    bundle = member.outcome("bank", expect=1)["failure"]["bundle_hash"]
    newer = [next_version(deb, tmp_path) for deb in debs()]
    before, old_daemon = member.runs(), unit_fact("MainPID")

    endless = member.run("test", "bank-fixed", "--detach", "--trials", 10**9, "--budget-secs", 900).stdout
    waiting = member.start("test", "bank")
    wait_for(lambda: member.runs()[0]["state"] == "queued", "a queued run")
    with Knocker() as knocker:
        apt("install", *newer)
        member.run("status")
    assert unit_fact("MainPID") not in (old_daemon, "0")
    assert knocker.knocks > 10 and knocker.errors == []

    member.run("cancel", re.search(r"run_\w+", endless)[0])
    assert "FAILED" in waiting.communicate(timeout=120)[0]
    assert member.runs()[2:] == before[: len(member.runs()) - 2]
    assert SETTINGS.read_text() == settings
    member.run("replay", bundle, expect=1)
    purge()


def test_a_backup_restores_as_the_guide_says(member):
    member.outcome("bank", expect=1)
    before = member.runs()
    sh(CTL, "--system", "backup", "/var/backups/store.db")
    member.outcome("bank", expect=1)
    guide = Path("/usr/share/doc/hairspring/docs/admin.md").read_text()
    (restore,) = [
        block for block in re.findall(r"```sh\n(.*?)```", guide, re.DOTALL) if "install -o" in block
    ]
    sh("sh", "-ec", restore.replace("hairspring.db.backup", "/var/backups/store.db"))
    assert member.runs() == before


def test_the_rpm_sets_the_service_up_and_takes_it_down(hs):
    purge()
    rpms = sorted(JOB.glob("*.rpm"))
    sh("rpm", "--install", "--nodeps", "--force-debian", *rpms)
    assert_starts_at_the_first_call(hs)
    (TARGETS / "bank.toml").unlink()
    sh("rpm", "--erase", "--nodeps", "hairspring", "hairspring-devel")
    assert sh("systemctl", "list-units", "--no-legend", "hairspring*") == ""
    assert not [path for path in leftovers() if path.startswith(("/etc", "/usr"))]
