# SPDX-License-Identifier: Apache-2.0
"""What a guest's files are like under the native engine, where that differs from a real run."""

import os

import pytest
from harness import NEEDS_ENGINE

pytestmark = NEEDS_ENGINE


def shell(hs, script, seed=1, expect=0):
    return hs.run("exec", "--seed", seed, "--", "/bin/sh", "-ec", script, expect=expect)


def test_every_trial_starts_with_the_same_files(hs):
    given = hs.write("given.txt", "a file of the project\n")
    program = hs.compile_guest("calls/file_snapshot.c")
    outcome = hs.outcome("--seed", 1, "--trials", 300, "--", program, expect=0)
    assert outcome["rated"] == 300
    hs.run("doctor", "--", program)
    assert given.read_text() == "a file of the project\n"
    assert not (hs.dir / "written").exists()


def test_listings_are_sorted_and_project_files_keep_their_time(hs):
    for name in "dbc":
        os.utime(hs.write(f"folder/{name}", name), (0, 1234567890))
    done = shell(hs, "cd folder; : >a; rm c; ls -f; stat -c '%Y %u' b")
    assert done.stdout.split() == [".", "..", "a", "b", "d", "1234567890", "1000"]


def test_nothing_of_the_hosts_machine_shows(hs):
    done = shell(hs, "echo /proc/[0-9]* /sys/*; ls /dev; cat /sys/devices/system/cpu/online")
    devices = "antithesis fd full hairspring null ptmx random shm stderr stdin stdout tty urandom zero"
    assert done.stdout.split() == ["/proc/100", "/sys/devices", *devices.split(), "0-3"]


def test_user_and_host_names_resolve(hs):
    done = shell(hs, "id -un; getent hosts $(uname -n); echo kept >/dev/stderr")
    assert done.stdout.split() == ["user", "127.0.0.1", "hairspring"]
    assert "kept" in done.stderr


def test_random_device_follows_the_seed(hs):
    first, again, other = (shell(hs, "od -N16 -tx8 /dev/urandom", seed).stdout for seed in (1, 1, 2))
    assert first == again != other


def test_more_files_than_the_engine_keeps_open(hs):
    for number in range(600):
        hs.write(f"many/{number:03}", f"{number}\n")
    assert shell(hs, "cat many/* many/*").stdout.split() == [str(number) for number in range(600)] * 2


def test_writing_without_end_is_stopped_and_named(hs):
    command = ["dd", "if=/dev/zero", "of=endless", "bs=1M"]
    (unrated,) = hs.outcome("--trials", 1, "--", *command, expect=3)["unrated"]
    assert unrated["reason"] == "memory_limit"
    assert not (hs.dir / "endless").exists()


def test_a_hidden_file_is_named_unless_the_guest_made_or_removed_it(hs):
    hidden = hs.home / "settings"
    hidden.write_text("hidden\n")
    assert str(hidden) in shell(hs, f"test -e {hidden}", expect=None).stderr
    made = shell(hs, f"test -e {hidden} || : >{hidden}; rm {hidden}; test -e {hidden}", expect=1)
    assert str(hidden) not in made.stderr


def test_a_hidden_folder_of_the_home_is_named_although_the_guest_makes_another(hs):
    (hs.home / ".tool").mkdir()
    (hs.home / ".tool/settings").touch()
    done = shell(hs, "test -d ~/.tool || mkdir ~/.tool; test -e ~/.tool/settings", expect=1)
    assert f"hid {hs.home}/.tool," in done.stderr


@pytest.mark.parametrize("folder", [".hairspring/bundles", "out/failures", "."])
def test_a_bundle_does_not_change_its_own_replay(hs, folder):
    hs.write("kept/old.hairspring", "")
    hs.write("kept/file", "")
    command = ["/bin/sh", "-c", "find . -ls; exit 1"]
    before = hs.run("exec", "--", *command, expect=1).stdout
    hs.run("test", "--bundle-dir", folder, "--", *command, expect=1)
    (bundle,) = (hs.dir / folder).glob("sh-*.hairspring")
    assert "kept/file" in before
    assert hs.run("exec", "--", *command, expect=1).stdout == before
    assert "recorded course" not in hs.run("replay", bundle, expect=1).stdout
    assert shell(hs, f"cat {bundle}").stdout == bundle.read_text()
