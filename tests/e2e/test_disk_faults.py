# SPDX-License-Identifier: Apache-2.0
"""Disk faults on a process target: the model of docs/disk-faults.md, state by state, and its examples."""

import itertools
import json
import random
import subprocess

import pytest
from examples import build_example, fired
from harness import NEEDS_ENGINE, REPOSITORY, SANITIZED

pytestmark = NEEDS_ENGINE


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    program = tmp_path_factory.mktemp("guest") / "disk_states"
    subprocess.run(["cc", "-O1", "-o", program, REPOSITORY / "tests/guests/disk_states.c"], check=True)
    return program.read_bytes()


@pytest.fixture
def states(hs, guest):
    """All that a search finds in a folder whose file f starts as "aa", by what the steps printed."""
    hs.write("disk_states", guest).chmod(0o755)
    hs.write("d/f", "a" * 1024)

    def search(steps, kinds=("power_loss",), trials=30):
        hs.write(
            "hairspring.toml",
            f"""[target.t]
            kind = "process"
            command = {json.dumps(["./disk_states", *steps.split("; ")])}
            faults.kinds = {json.dumps(kinds)}
            faults.max_count = {len(kinds)}
            recover = ["./disk_states", "look"]
            """,
        )
        outcome = hs.outcome("t", "--seed", 1, "--trials", trials, "--jobs", 1, expect=0)
        assert outcome["rated"] == trials
        found = {}
        for row in outcome["properties"]:
            said, _, state = row["guest"]["id"].partition(":")
            found.setdefault(said, set()).add(state.strip())
        return found

    return search


def mixtures(*sectors, name="f"):
    return {f"{name}={''.join(letters)}" for letters in itertools.product(*sectors)}


# The steps, and every state that a power loss after the last one may leave.
CASES = {
    "write f 0 bb": mixtures("ab", "ab"),
    "writev f 0 b": {"f=aa", "f=ba"},
    "write f 0 b; write f 0 c": {"f=aa", "f=ba", "f=ca"},
    "write f 0 b; fsync f; write f 0 c": {"f=ba", "f=ca"},
    "write f 2 bb": {"f=aa"} | mixtures("a", "a", "0b", "0b"),
    "write f 2 b; fdatasync f": {"f=aab"},
    "write f 0 b; sync_file_range f": {"f=aa", "f=ba"},
    "write f 0 b; fsync .": {"f=aa", "f=ba"},
    "write f 0 b; create g; sync": {"f=ba g="},
    "write f 0 b; create g; syncfs f": {"f=ba g="},
    "write f 0 b; write-o_dsync f 8 c": {"f=aa000000c", "f=ba000000c"},
    "write-rwf_sync f 0 b": {"f=ba"},
    "create f; write f 0 bb": {"f=aa", "f="} | mixtures("0b", "0b"),
    "write f 0 b; truncate f 1": {"f=aa", "f=ba", "f=a", "f=b"},
    "truncate f 1; truncate f 2": {"f=aa", "f=a", "f=a0"},
    "punch f 0": {"f=aa", "f=0a"},
    "map f; store f 0 bb; unmap": mixtures("ab", "ab"),
    "map-read f; unprotect; store f 0 b; msync-async f 0": {"f=aa", "f=ba"},
    "map f; store f 0 b; fsync f; store f 0 c": {"f=ba", "f=ca"},
    "map f; store f 0 b; write f 0 c; fsync f; store f 0 d": {"f=ca", "f=da"},
    "write f 8 a; fsync f; map f; store f 0 b; store f 8 b; msync f 8": {"f=aa000000b", "f=ba000000b"},
    "create g; write g 0 b; fsync g": {"f=aa", "f=aa g=b"},
    "create g; write g 0 b; rename g f; fsync .": {"f=", "f=0", "f=b"},
    "create g; write g 0 b; fsync g; rename g f": {"f=aa", "f=aa g=b", "f=b"},
    "write f 0 b; remove f": {"f=aa", "f=ba", ""},
    "link f g; remove f": {"f=aa", "f=aa g=aa", "g=aa"},
    "create g; sync; exchange f g": {"f=aa g=", "f= g=aa"},
    "mkdir x; create x/g; fsync x": {"f=aa", "f=aa x/ x/g="},
    "mkdir x; sync; remove f; create x/g; fsync x": {"f=aa x/ x/g=", "x/ x/g="},
    "mkdir x; rename f x/f; fsync .": {"x/ x/f=aa"},
    "mkdir x; rename f x/f; sync; remove x/f; remove x": {"x/ x/f=aa", "x/", ""},
}


def check_states(states, steps, wanted, trials, kinds=("power_loss",)):
    """Reaching every state takes many trials, which only the plain stage can afford."""
    if SANITIZED:
        assert states(steps, kinds, min(trials, 30))["done"] <= wanted
    else:
        assert states(steps, kinds, trials)["done"] == wanted


@pytest.mark.parametrize("steps", CASES)
def test_a_power_loss_leaves_these_states_and_no_other(states, steps):
    check_states(states, steps, CASES[steps], min(700, 25 * len(CASES[steps]) ** 2))


def random_steps(seed):
    """Steps on f, and all that it has held since the last sync among them."""
    rng, steps, held = random.Random(seed), ["map f"], ["aa"]
    for letter in "bcdefghijklmnopq":
        now, at, count = held[-1], rng.randrange(20), rng.randint(1, 10)
        verb = rng.choice(["write", "write", "store", "truncate"]) if letter != "j" else "fsync"
        if verb == "fsync":
            steps.append("fsync f")
            held = [now]
        elif verb == "truncate":
            steps.append(f"truncate f {at}")
            held.append(now.ljust(at, "0")[:at])
        elif verb == "write" or at + count <= len(now):
            steps.append(f"{verb} f {at} {letter * count}")
            held.append(now.ljust(at, "0")[:at] + letter * count + now[at + count :])
    return "; ".join(steps), held


@pytest.mark.parametrize("seed", range(2))
def test_each_sector_and_the_size_are_as_they_were_at_some_moment_since_the_sync(states, seed):
    steps, held = random_steps(seed)
    left = {state.removeprefix("f=") for state in states(steps, trials=100 if SANITIZED else 400)["done"]}
    assert held[-1] in left and len(left) > 1
    for state in left:
        assert len(state) in map(len, held) or (len(state) % 8 == 0 and len(state) < max(map(len, held)))
        assert all(letter in {each.ljust(32, "0")[at] for each in held} for at, letter in enumerate(state))


def test_the_power_also_fails_between_calls(states):
    found = states("create g; write g 0 b; fsync g; rename g f; fsync .", trials=400)
    assert found == {"done": {"f=b"}, "cut": {"f=aa", "f=aa g=", "f=aa g=0", "f=aa g=b", "f=b"}}


def test_shared_memory_does_not_outlast_the_power(states):
    assert states("create /dev/shm/m; sync")["done"] == {"f=aa", "f=aa /dev/shm/m="}


def test_a_full_disk_refuses_only_what_needs_room(states):
    assert states("write f 0 b; write f 2 b; truncate f 1; remove f", ["disk_full"]) == {"done": {""}}
    assert states("create g", ["disk_full"]) == {"done": {"f=aa g="}, "ENOSPC": {"f=aa"}}
    assert states("allocate f 9", ["disk_full"]) == {"done": {"f=aa0000000"}, "ENOSPC": {"f=aa"}}
    found = states("write f 7 bb; write f 9 c", ["disk_full"])
    assert found == {"done": {"f=aa00000bbc"}, "ENOSPC": {"f=aa00000b"}}
    found = states("reserve f 9; write f 7 bb", ["disk_full"])
    assert found == {"done": {"f=aa00000bb"}, "ENOSPC": {"f=aa"}}
    assert "f=a" in states("reserve f 9; truncate f 1; write f 8 b", ["disk_full"])["ENOSPC"]


def test_io_errors_reach_writes_syncs_and_reads(states):
    assert states("write f 0 b", ["io_error"]) == {"done": {"f=ba"}, "EIO": {"f=aa"}}
    assert states("write f 0 b; fsync f", ["io_error"])["EIO"] == {"f=aa", "f=ba"}
    assert states("write f 0 b; sync; read f", ["io_error"])["EIO"] == {"f=aa", "f=ba"}
    assert states("write f 0 b; read f", ["io_error"])["EIO"] == {"f=aa"}


def test_a_failed_sync_cannot_be_tried_again(states):
    kinds = ["io_error", "power_loss"]
    check_states(states, "write f 0 b; fsync-until-it-works f", {"f=aa", "f=ba"}, 800, kinds)
    check_states(states, "write f 0 b; fsync-until-it-works f; write f 1 c; fsync f", {"f=bc"}, 400, kinds)
    check_states(states, "write f 0 b; fsync-twice-open f", {"f=ba"}, 400, kinds)


def test_a_rename_without_syncing_is_caught_and_the_fix_passes(hs):
    build_example(hs, "rename-without-sync")
    failure = hs.outcome("rename", "--seed", 1, expect=1)["failure"]
    assert failure["identity"].startswith("violation:the ")
    assert fired(failure)["power_loss"] == 1 and len(failure["steps"]) == 2
    assert "settings" in failure["steps"][1]["label"]
    hs.run("replay", "-", "--exact", input=failure["bundle"], expect=1)

    hasty = ["--fault", "power_loss", "--recover", "test ! -e settings.new", "--", "./settings", "save"]
    step = hs.outcome("--seed", 1, *hasty, expect=1)["failure"]["steps"][0]
    assert (step["location"]["function"], step["location"]["file"]) == ("save", "settings.c")

    fixed = hs.outcome("rename-fixed", "--seed", 1, "--trials", 200, expect=0)
    assert fixed["rated"] == 200
    assert fired(fixed).keys() >= {"power_loss", "io_error", "disk_full", "lost_write", "lost_name"}
    assert (hs.dir / "settings.conf").read_text() == "colour = red\n"


def test_sqlite_keeps_its_commits_only_if_it_syncs(hs):
    build_example(hs, "sqlite-power-loss")
    full = hs.outcome("sqlite-full", "--seed", 1, "--trials", 100, expect=0)
    counts = fired(full)
    assert full["rated"] == full["trials"]
    assert counts["power_loss"] >= 90 and counts["lost_write"] and counts["torn_write"]

    failure = hs.outcome("sqlite-off", "--seed", 1, expect=1)["failure"]
    assert failure["identity"] == "violation:committed entries are lost"
    hs.run("replay", "-", "--exact", input=failure["bundle"], expect=1)
