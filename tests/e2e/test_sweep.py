# SPDX-License-Identifier: Apache-2.0
"""`test --sweep`: its counts, its statistics, its stored trials, and that a trial follows from its seed."""

import json
import random
import re
import shlex
import signal
from collections import Counter

import hermits
import pytest
from ctl_support import counter, listed
from guests import build_main, build_race
from harness import NEEDS_ENGINE, PLAIN_ONLY, wait_for
from scipy.stats import binomtest

DEMO = ["pubsub-buggy", "--trial-steps", 40]
ENDLESS = ["--sweep", "--trials", 10**6, "--trial-steps", 10**5, "-j", 1]


def sweep(hs, seeds, *args, expect):
    """The outcome and the stored trials."""
    done = hs.run("test", "--sweep", "--seeds", seeds, "--format", "json", *args, expect=expect)
    (row,) = json.loads(done.stdout)
    return row["outcome"], listed(hs, "trials", row["run_id"], "--limit", 10**6)


def by_seed(trials):
    return {trial["seed"]: trial | {"seq": None, "elapsed_ms": None} for trial in trials}


def test_the_report_agrees_with_the_stored_trials(hs):
    outcome, trials = sweep(hs, "100..6100", *DEMO, expect=1)
    assert [(trial["seq"], trial["seed"]) for trial in trials] == list(enumerate(range(100, 6100)))
    failing = [trial for trial in trials if trial["verdict"] == "violation"]
    counts = outcome["sweep"]
    assert 10 < len(failing) < 6000
    assert (counts["violations"], counts["passes"]) == (len(failing), 6000 - len(failing))
    assert counts["first_failing_seeds"] == [trial["seed_text"] for trial in failing[:10]]
    assert (counts["reruns"], counts["reruns_repeated"]) == (10, 10)
    assert (outcome["failure"]["seed"], outcome["failure"]["trials"]) == (failing[0]["seed"], len(failing))
    assert not outcome["sweep_partial"] and not outcome["stopped_at_first_failure"]

    (run,) = listed(hs, "results")
    assert (run["mode"], run["trials"]) == ("sweep", 6000)
    assert listed(hs, "trials", run["id"], "--verdict", "violation", "--limit", 10**6) == failing
    text = hs.run("show", run["id"]).stdout
    assert f"sweep: 6000 trials: {counts['passes']} pass, {len(failing)} violation, 0 inconclusive" in text
    assert f"hits: {counts['rate_text']}" in text and "not the rate in production" in text


def test_the_statistics_are_scipys(hs):
    rng = random.Random(4)
    cases = [(1, 1), (7, 10**4), (3000, 1), *((rng.randint(2, 900), rng.randint(10, 90)) for _ in range(10))]
    kinds = set()
    for n, steps in cases:
        args = ["--sweep", "--seed", rng.getrandbits(63), "--trials", n, "--trial-steps", steps]
        counts = hs.outcome("pubsub-buggy", *args, expect=None)["sweep"]
        k, rate = counts["violations"], counts["rate"]
        assert (rate["k"], rate["n"]) == (k, n)
        printed = [float(number) / 100 for number in re.findall(r"(\d+\.\d\d)%", counts["rate_text"])]
        kinds.add("none" if k == 0 else "all" if k == n else "some")
        if k == 0:
            bound = binomtest(0, n, alternative="less").proportion_ci(method="exact").high
            assert rate["upper_bound"] == pytest.approx(bound, rel=1e-8)
            assert -1e-9 <= printed[0] - bound < 1e-4
            continue
        low, high = binomtest(k, n).proportion_ci(method="wilson")
        assert [rate["point"], rate["lower"], rate["upper"]] == pytest.approx([k / n, low, high], rel=1e-12)
        assert 0 <= low - printed[1] < 1e-4 and 0 <= printed[2] - high < 1e-4
    assert kinds == {"none", "some", "all"}


@pytest.mark.parametrize("backend", ["sim", pytest.param("native", marks=NEEDS_ENGINE)])
@PLAIN_ONLY
def test_a_trial_follows_from_its_seed_alone(hs, backend):
    target = DEMO if backend == "sim" else ["--", build_race(hs, "lock_order.c", "-g")]
    outcome, trials = sweep(hs, "1000..1700", "-j", 1, *target, expect=1)
    whole = by_seed(trials)
    for seeds, jobs in (("1000..1700", 2), ("1301..1650", 7)):
        part = by_seed(sweep(hs, seeds, "-j", jobs, *target, expect=1)[1])
        assert part == {seed: whole[seed] for seed in part}

    text = hs.run("test", "--sweep", "--seeds", "1000..1700", *target, expect=1).stdout
    hint = shlex.split(re.search("see any one seed with: hairspringctl (.*)", text)[1])
    place = hint.index("--seed") + 1
    for seed in range(1690, 1700, 3):
        hs.run(*hint[:place], seed, *hint[place + 1 :], expect=int(whole[seed]["verdict"] == "violation"))
    last = outcome["sweep"]["first_failing_seeds"][-1]
    assert f"first at seed {last}" in hs.run(*hint[:place], last, *hint[place + 1 :], expect=1).stdout


@NEEDS_ENGINE
def test_data_drawn_before_the_first_thread_gets_its_true_rate(hs):
    body = """unsigned char byte; volatile int work = 0; pthread_t thread;
              getentropy(&byte, 1);
              for (int i = 0; i < byte; i++) work++;
              pthread_create(&thread, NULL, idle, NULL); pthread_join(thread, NULL);
              return byte % 4 == 0;"""
    program = build_main(hs, body, "static void *idle(void *unused) { return unused; }")
    counts = sweep(hs, "0..256", "--", program, expect=1)[0]["sweep"]
    assert counts["trials_per_data_seed"] == 1
    assert binomtest(counts["violations"], 256, 1 / 4).pvalue > 0.001


def test_each_distinct_failure_keeps_its_row_and_bundle(hs):
    hermits.prepare(hs, "stand-in")
    hermits.define(hs, "exit $((HAIRSPRING_SEED % 4))")
    outcome, trials = sweep(hs, "4..23", "t", expect=1)
    failures = [outcome["failure"], *outcome["more_failures"]]
    assert [(failure["seed"], failure["trials"]) for failure in failures] == [(5, 5), (6, 5), (7, 4)]
    assert Counter(trial["identity"] for trial in trials) == {None: 5} | {
        f["identity"]: f["trials"] for f in failures
    }
    assert {record["bundle_hash"] for record in listed(hs, "failures")} == {
        f["bundle_hash"] for f in failures
    }
    assert listed(hs, "show", listed(hs, "results")[0]["id"])[0]["outcome"] == outcome
    assert "3 bundles: 3 failing" in hs.run("replay", ".hairspring/bundles", expect=1).stdout


def test_failures_past_the_sixteenth_keep_their_rows_and_bundles_too(hs):
    hermits.prepare(hs, "stand-in")
    hermits.define(hs, "exit $((HAIRSPRING_SEED % 20))")
    outcome, _ = sweep(hs, "0..39", "t", expect=1)
    failures = [outcome["failure"], *outcome["more_failures"]]
    assert [(failure["seed"], failure["trials"]) for failure in failures] == [
        (seed, 2 if seed < 19 else 1) for seed in range(1, 20)
    ]
    assert outcome["sweep"]["distinct_failures"] == 19
    assert sorted(record["bundle_hash"] for record in listed(hs, "failures")) == sorted(
        failure["bundle_hash"] for failure in failures
    )
    run = listed(hs, "results")[0]["id"]
    assert listed(hs, "show", run)[0]["outcome"] == outcome
    assert hs.run("report", run).stdout.count("FAILED") == 19
    assert "19 bundles: 19 failing" in hs.run("replay", ".hairspring/bundles", expect=1).stdout


@NEEDS_ENGINE
def test_failures_past_the_sixteenth_are_shrunk(hs):
    above = """
        #include <sys/random.h>
        volatile int hits;
        void *count(void *unused) { for (int i = 0; i < 50; i++) hits++; }
    """
    body = """
        pthread_t threads[2];
        for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, count, NULL);
        for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
        unsigned char byte;
        getrandom(&byte, 1, 0);
        return hits == 100 ? 0 : 1 + byte % 20;
    """
    outcome, _ = sweep(hs, "0..999", "--", build_main(hs, body, above), expect=1)
    further = outcome["more_failures"][15:]
    assert [failure["shrunk_len"] for failure in further] == [1] * 4
    assert any(failure["original_len"] > 1 for failure in further)


@NEEDS_ENGINE
def test_a_trial_keeps_how_its_program_ended(hs):
    body = """
        unsigned char byte;
        getrandom(&byte, 1, 0);
        for (int i = 0; i < byte % 3 * 10; i++)
            getppid();
        if (byte % 3 == 2)
            raise(SIGUSR1);
        return byte % 3 * 7;
    """
    _, trials = sweep(hs, "0..40", "--", build_main(hs, body), expect=1)
    calls = {(trial["exit_code"], trial["signal"]): trial["syscalls"] for trial in trials}
    assert set(calls) == {(0, None), (7, None), (None, signal.SIGUSR1)}
    assert calls[7, None] == calls[0, None] + 10


def test_unrated_trials_are_outside_the_rate(hs):
    hermits.prepare(hs, "stand-in")
    hermits.define(hs, '[ "$HAIRSPRING_SEED" != 3 ] || sleep 30', "trial_timeout_secs = 2")
    outcome, trials = sweep(hs, "0..10", "t", expect=0)
    assert [(row["reason"], row["count"]) for row in outcome["unrated"]] == [("timeout", 1)]
    assert (outcome["sweep"]["inconclusive"], outcome["sweep"]["rate"]["n"]) == (1, 9)
    assert [trial["exit_code"] for trial in trials] == [0, 0, 0, None, 0, 0, 0, 0, 0, 0]
    assert trials[3]["elapsed_ms"] >= 1000
    assert (trials[3]["verdict"], trials[3]["reason"]) == ("unrated", "timeout")


def test_violations_that_do_not_recur_are_not_counted(hs):
    step = "static int calls; *count = ++calls % 5"
    hs.write("leaky.c", counter(holds="count != 4", step=step))
    outcome, trials = sweep(hs, "0..100", "leaky.c", "--trial-steps", 1, "-j", 1, expect=0)
    assert outcome["sweep"]["violations"] == outcome["sweep"]["reruns_repeated"] == 0
    assert outcome["sweep"]["reruns"] == sum(trial["reason"] == "not_repeated" for trial in trials) > 10
    assert any("not deterministic" in warning for warning in outcome["warnings"])


@pytest.mark.parametrize(("target", "code"), [("pubsub-atomic", 3), ("slow.c", 1)])
def test_a_sweep_that_time_cuts_short_has_no_rate(hs, target, code):
    hs.write("slow.c", counter(holds="count < 500", step="++*count; for (volatile int i = 0; i < 999; i++)"))
    hs.outcome(target, "--budget-steps", 1, expect=None)
    outcome = hs.outcome(target, *ENDLESS, "--budget-secs", 2, expect=code)
    assert (outcome["sweep_partial"], outcome["ended_by"], outcome["sweep"]["rate"]) == (True, "time", None)
    run = listed(hs, "results")[0]
    trials = listed(hs, "trials", run["id"], "--limit", 10**6)
    assert [trial["seq"] for trial in trials] == list(range(outcome["trials"])) != []
    text = hs.run("show", run["id"]).stdout
    assert "time budget of 2 s ran out" in text and "hits:" not in text


def test_a_cancelled_sweep_keeps_its_counts(hs):
    process = hs.start("test", "pubsub-atomic", *ENDLESS)
    wait_for(lambda: any(listed(hs, "trials", run["id"]) for run in listed(hs, "results")), "a stored trial")
    process.send_signal(signal.SIGINT)
    text = process.communicate(timeout=60)[0]
    assert process.returncode == 130
    assert re.search(r"partial: [1-9]\d* of 1000000 trials, so no rate: it was cancelled", text)


def test_the_last_seeds_can_be_swept(hs):
    counts = hs.outcome("pubsub-buggy", "--sweep", "--seed", 2**64 - 2, "--trials", 2, expect=1)["sweep"]
    assert counts["first_failing_seeds"] == [str(2**64 - 2), str(2**64 - 1)]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("--seeds 1..5", "goes with --sweep"),
        ("--trial-steps 5", "goes with --sweep"),
        ("--sweep --seeds 5..5", "is empty"),
        ("--sweep --seeds 5", "two whole numbers"),
        ("--sweep --seeds 1...5", "two whole numbers"),
        ("--sweep --seeds 1..5 --trials 2", "takes the place of"),
        ("--sweep --trials 1000001", "at most 1000000"),
        (f"--sweep --seed {2**64 - 2} --trials 3", "would pass the last seed"),
    ],
)
def test_a_bad_sweep_is_refused(hs, args, words):
    assert words in hs.run("test", "pubsub-buggy", *args.split(), expect=2).stderr
