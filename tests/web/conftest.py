# SPDX-License-Identifier: Apache-2.0
"""Fixtures for the web UI. Every test also fails on a console error, a dialog or a request elsewhere."""

import pytest
from browsing import Server, Tab, launch
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser, hs):
    """Serves the project, and returns a tab on it."""
    tabs = []

    def make(*options, context=None, **more):
        tabs.append(Tab(browser, Server(hs, *options, **more), **(context or {})))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.context.close()
        tab.server.stop()
    assert not [fault for tab in tabs for fault in tab.faults]
