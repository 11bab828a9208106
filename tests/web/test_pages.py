# SPDX-License-Identifier: Apache-2.0
"""What must hold on every page: access, safety, and honesty about errors."""

import re
import signal

import pytest
from browsing import build
from gateways import TOKENS
from harness import NEEDS_ENGINE, REPOSITORY
from playwright.sync_api import expect

TABS = ["", "/properties", "/trials", "/failures", "/activity"]
MARKUP = """
[target.markup]
kind = "process"
description = "<blink>description</blink>"
command = ["./markup", "<blink>argument</blink>"]
"""


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()


@NEEDS_ENGINE
@pytest.mark.parametrize("scheme, width", [("light", 1280), ("dark", 360)])
def test_every_page_is_accessible_and_fits(visit, scheme, width):
    tab = visit(context={"color_scheme": scheme, "viewport": {"width": width, "height": 800}})
    sweep = tab.server.run("pubsub-buggy", "sweep")["run"]["id"]
    passed = tab.server.run("bank-fixed", "sweep")["run"]["id"]
    failures = [tab.server.run(target)["failures"][0]["id"] for target in ["bank", "clerks"]]
    lists = [
        "/",
        "/runs",
        "/runs/new",
        "/failures",
        "/targets",
        "/workers",
        "/glossary/seed",
        "/search?q=bank",
    ]
    tab.open("/nowhere")
    tab.audit()
    runs = [f"/runs/{passed}", *(f"/runs/{sweep}{name}" for name in TABS)]
    for address in [*lists, *runs, *(f"/failures/{one}" for one in failures)]:
        page = tab.open(address)
        tab.audit()
        assert not re.search(r"undefined|\bnull\b|NaN|\[object", page.locator("body").inner_text()), address
        expect(page.get_by_role("alert")).to_have_count(0)


@NEEDS_ENGINE
def test_markup_and_escape_codes_show_as_text(visit, hs):
    for name in ["markup.c", "events/wire.h", "races/race.h"]:
        hs.write(name, (REPOSITORY / "tests/guests" / name).read_text())
    build(hs, "markup")
    tab = visit("--organisation", "<blink>R&D</blink>", config=MARKUP)
    found = tab.server.run("markup")
    run, failure = f"/runs/{found['run']['id']}", f"/failures/{found['failures'][0]['id']}"
    words = {
        "/": ["R&D", "property"],
        "/targets": ["description"],
        "/failures": ["property"],
        "/runs/new?target=<blink>address</blink>": ["address"],
        run: ["property", "argument"],
        f"{run}/properties": ["property"],
        f"{run}/trials": [],
        failure: ["property", "event", "source"],
    }
    for address, expected in words.items():
        page = tab.open(address)
        for word in expected:
            assert f"<blink>{word}</blink>" in page.locator("body").inner_text(), address
        expect(page.locator("blink, body script, main img, [onfocus], [href^=javascript]")).to_have_count(0)
    assert "<blink>R&D</blink>" in page.title()
    expect(page.get_by_role("group", name="Standard output")).to_have_text(
        "</pre><script>alert('out')</script><img src=x onerror=alert(1)> &amp; [a](javascript:alert(2))"
    )
    expect(page.get_by_role("group", name="Standard error")).to_have_text(
        "[31mred ]8;;x [2J back turned \ufffd end"
    )
    assert not re.search("[\x1b\x07\r\u202e]", page.locator("body").text_content())
    tab.audit()
    tab.open("/search?q=%1B[2J%E2%80%AE")
    expect(page.get_by_text(r"Nothing matches \x1b[2J\u202e")).to_be_visible()


def test_the_page_refuses_markup_even_from_its_own_script(visit):
    tab = visit()
    page = tab.open("/")
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>bold</b>'")
    tab.forgive("TrustedHTML")


def test_a_read_token_sees_why_it_cannot_act(visit):
    tab = visit("--max-confirmations", 1, tokens=True)
    failure = tab.server.run("pubsub-buggy")["failures"][0]["id"]
    page = tab.open(f"/failures/{failure}")
    tab.audit()
    for wrong, reason in [("not-a-token-of-this-server", "does not know"), ("a tökén", "only ASCII")]:
        sign_in(page, wrong)
        expect(page.get_by_role("alert")).to_contain_text(reason)
    sign_in(page, TOKENS["read"])
    expect(page.get_by_role("button", name="Replay")).to_be_disabled()
    expect(page.get_by_text("Replaying needs the run role")).to_be_visible()
    expect(page.get_by_role("button", name="Confirm")).to_be_disabled()
    with page.expect_download():
        page.get_by_role("button", name="Download bundle").click()

    tab.open("/runs/new")
    expect(page.get_by_role("button", name="Start run")).to_be_disabled()
    expect(page.get_by_text("Starting a run needs the run role")).to_be_visible()
    tab.audit()

    page.get_by_role("button", name="Sign out").click()
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0
    sign_in(page, TOKENS["run"])
    page.get_by_label("Target", exact=True).select_option("pubsub-buggy")
    page.get_by_role("button", name="Start run").click()
    expect(page.get_by_role("link", name="Open the failure")).to_be_visible()


def test_a_withdrawn_token_signs_its_caller_out(visit, hs):
    tab = visit(tokens=True)
    page = tab.open("/runs")
    sign_in(page, TOKENS["read"])
    expect(page.get_by_text("No runs yet")).to_be_visible()
    hs.write("tokens", f"{TOKENS['run']}:run\n")
    tab.server.api.daemon.send_signal(signal.SIGHUP)
    expect(page.get_by_text("no longer accepts your token")).to_be_visible()
    tab.forgive("Failed to load resource")


def test_errors_say_what_happened_and_pass(visit):
    tab = visit()
    page = tab.open("/runs/run_0000000000000000")
    expect(page.locator("h1")).to_have_text("Not found")
    tab.open(f"/runs/new?target=pubsub-buggy&seed={2**64}")
    page.get_by_role("button", name="Start run").click()
    expect(page.get_by_role("alert")).to_contain_text("seed")

    tab.open("/runs")
    tab.server.stop()
    expect(page.get_by_text("This page may be out of date")).to_be_visible()
    page.get_by_role("link", name="Targets").click()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    tab.audit()
    tab.server.start()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("link", name="pubsub-buggy", exact=True)).to_be_visible()
    expect(page.get_by_text("This page may be out of date")).to_be_hidden()
    tab.forgive("Failed to load resource")


def test_a_fault_in_the_config_file_is_shown_beside_the_old_targets(visit, hs):
    tab = visit()
    hs.write("hairspring.toml", "[target.bank\n")
    page = tab.open("/targets")
    expect(page.get_by_text("hairspring.toml:1")).to_be_visible()
    expect(page.get_by_role("link", name="Run clerks")).to_be_visible()
    tab.audit()


def test_a_slow_page_says_that_it_is_loading(visit):
    tab = visit()
    page = tab.open("/glossary")
    held = []
    page.route("**/api/targets", lambda route: held.append(route))
    page.get_by_role("link", name="Targets").click()
    expect(page.get_by_text("Loading…")).to_be_visible()
    held[0].continue_()
    expect(page.locator("h1")).to_have_text("Targets")


def test_the_keyboard_alone_gets_from_the_overview_to_a_replay(visit):
    tab = visit()
    page = tab.open("/")

    def press(role, name):
        control = page.get_by_role(role, name=name)
        expect(control).to_be_visible()
        for _ in range(12):
            page.keyboard.press("Tab")
            if control.evaluate("(element) => element === document.activeElement"):
                return page.keyboard.press("Enter")
        raise AssertionError(f"{name} is out of reach")

    press("link", "Find the bug in a demo")
    press("button", "Start run")
    press("link", "Open the failure")
    press("button", "Replay")
    expect(page.get_by_text("It still fails")).to_be_visible()
    expect(page.get_by_role("button", name="Replay")).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox", name="Search")).to_be_focused()


def test_the_theme_follows_the_system_until_one_is_chosen(visit):
    tab = visit(context={"color_scheme": "dark"})
    page = tab.open("/")

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0]) < 128

    assert is_dark()
    page.get_by_label("Light theme").check()
    tab.open("/")
    assert not is_dark()
    page.get_by_label("System theme").check()
    assert is_dark()
    page.emulate_media(color_scheme="light")
    assert not is_dark()
    page.get_by_label("Dark theme").check()
    assert is_dark()
