# SPDX-License-Identifier: Apache-2.0
"""A history's timeline: in the page of `history --html`, for an upload, and for a trial's failure."""

from harness import NEEDS_ENGINE
from histories import STALE, build_queue_example, edn_lines
from playwright.sync_api import expect

HOSTILE = "</script><img src=x onerror=alert(1)>"
HISTORY = edn_lines(STALE).replace(":value 1", f':value "{HOSTILE}"')


def drawn(page):
    """Each operation's lane, words and look."""
    bars = page.get_by_role("group", name="Timeline").locator(".operation")
    expect(bars).to_have_count(3)
    lanes = page.locator(".operations-names > div").all_text_contents()
    return lanes, [(bar.locator("title").text_content(), bar.get_attribute("class")) for bar in bars.all()]


def test_an_upload_gets_the_picture_of_the_commands_page(visit, hs):
    tab = visit()
    page = tab.open("/histories")
    page.get_by_label("History", exact=True).set_input_files(hs.write("bad.edn", "\n{"))
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_text("line 2: this { is never closed")).to_be_visible()
    tab.forgive("400")

    page.get_by_label("History", exact=True).set_input_files(hs.write("h.edn", HISTORY))
    page.get_by_role("button", name="Check").click()
    uploaded = drawn(page)
    expect(page.locator(".operation.bad")).to_contain_text(HOSTILE)
    expect(page.locator(".history-results")).to_contain_text("could have returned 2")
    tab.audit()

    hs.run("history", "h.edn", "--model", "register", "--html", "h.html", expect=1)
    asked = []
    alone = tab.context.browser.new_page()
    alone.on("request", lambda request: asked.append(request.url))
    alone.goto((hs.dir / "h.html").as_uri())
    assert drawn(alone) == uploaded and asked == [alone.url]
    alone.close()

    scriptless = tab.context.browser.new_page(java_script_enabled=False)
    scriptless.goto(asked[0])
    assert "<- cannot be placed" in scriptless.locator("pre").inner_text()
    scriptless.close()


@NEEDS_ENGINE
def test_a_trials_failure_shows_its_history(visit, hs):
    tab = visit()
    build_queue_example(hs)
    hs.run("test", "queue", "--seed", 1, expect=1)
    (record,) = tab.server.api.get("/failures")["failures"]
    page = tab.open(f"/failures/{record['id']}")
    expect(page.get_by_role("group", name="Timeline").locator(".operation.bad")).to_contain_text("dequeue")
    tab.audit()
