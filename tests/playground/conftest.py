"""One playground and one browser, shared by these tests. Each test loads the page anew."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.playground.visitor import CHROMIUM, CHROMIUM_ARGUMENTS, running_demo, visiting

PATIENCE_MILLISECONDS = 90_000


@pytest.fixture(scope="session")
def demo():
    with running_demo(speed=20) as running:
        yield running


@pytest.fixture(scope="session")
def tab():
    """One for all tests, since a new one costs a second."""
    if CHROMIUM is None:
        pytest.skip("Chromium is not on PATH (apt install chromium)")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_ARGUMENTS).new_page()
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        yield page


@pytest.fixture
def visitor(tab, demo):
    demo.reset()
    with visiting(tab, demo) as person:
        yield person
