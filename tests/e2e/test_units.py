# SPDX-License-Identifier: Apache-2.0
"""The units and package scripts, as far as they can be judged with no systemd. tests/system runs them."""

import json
import re
import subprocess

import pytest
from harness import PREFIX, REPOSITORY

SERVICE = PREFIX / "lib/systemd/system/hairspringd.service"


def analyze(*args, **more):
    done = subprocess.run(["systemd-analyze", *args], capture_output=True, text=True, **more)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


@pytest.mark.parametrize("manager", ["system", "user"])
def test_systemd_finds_no_fault(manager, tmp_path):
    units = []
    for unit in (PREFIX / "lib/systemd" / manager).iterdir():
        units.append(tmp_path / unit.name)
        units[-1].write_text(re.sub(r"=/\S*/bin/hairspring", f"={PREFIX}/bin/hairspring", unit.read_text()))
    env = {"XDG_RUNTIME_DIR": str(tmp_path)}
    assert analyze(f"--{manager}", "verify", "--man=no", "--recursive-errors=no", *units, env=env) == ""


def test_the_guide_explains_each_exposure_that_is_left():
    report = json.loads(analyze("security", "--offline=true", "--threshold=35", "--json=short", SERVICE))
    left = {row["name"].partition("=")[0] for row in report if row["set"] is False}
    guide = (REPOSITORY / "docs/admin.md").read_text()
    assert left and {option for option in left if f"`{option}=" not in guide} == set()


def test_the_service_refuses_no_call_that_a_trial_is_allowed():
    groups = re.search(r"^SystemCallFilter=~(.*)", SERVICE.read_text(), re.MULTILINE)[1].split()
    refused = set(re.findall(r"^ +(\w+)$", analyze("syscall-filter", *groups), re.MULTILINE))
    rules = (REPOSITORY / "backends/confine/compile_filters.c").read_text()
    named = set(" ".join(re.findall(r'"([\w ]+)"', rules)).split())
    assert "reboot" in refused and "ptrace" in named and refused & named == set()


def test_a_purge_under_another_root_takes_the_store_and_profile_of_that_root(hs):
    store, profile = hs.dir / "var/lib/hairspring", hs.dir / "etc/apparmor.d/hairspring"
    hs.run("-p", store, profile.parent, program="mkdir")
    profile.symlink_to("absent")
    for name, action in ("prerm", "remove"), ("postrm", "purge"):
        script = (REPOSITORY / f"packaging/deb/debian/hairspring.{name}").read_text()
        hs.run("-c", script, name, action, program="sh", env={"DPKG_ROOT": str(hs.dir)})
    assert not store.exists() and not profile.is_symlink()
