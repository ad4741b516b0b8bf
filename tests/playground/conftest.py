"""One playground and one browser, shared by all of these tests. Each test loads the page anew."""

import shutil
import socket
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from bridge.cli.demo import playground_on
from bridge.sandbox.playground.web import page_server
from bridge.sandbox.testbed.harness import Harness
from tests.playground.visitor import Demo, Visitor

PATIENCE_MILLISECONDS = 90_000
ARGUMENTS = [
    "--disable-gpu",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="session")
def demo():
    """In this process, so that a test can script a turn and decide when it goes on."""
    with socket.create_server(("127.0.0.1", 0)) as listener, Harness() as harness:
        playground = playground_on(harness, speed=20)
        server = page_server(playground, listener)
        playground.start()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Demo(f"http://127.0.0.1:{listener.getsockname()[1]}/", harness, playground)
        server.shutdown()


@pytest.fixture(scope="session")
def tab():
    """One for all tests, since a new one costs a second."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not on PATH (apt install chromium)")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=path, args=ARGUMENTS).new_page()
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        yield page


@pytest.fixture
def visitor(tab, demo):
    """The test fails if the page throws or reaches out, or the bridge breaks one of the sandbox's rules."""
    demo.reset()
    problems, earlier = [], len(demo.harness.refusals)
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda line: "Content Security Policy" in line.text and problems.append(line.text),
        "request": lambda request: request.url.startswith(demo.url) or problems.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1000, "height": 640})
    tab.emulate_media(color_scheme="light", reduced_motion="reduce")
    tab.goto(demo.url)
    tab.locator(".thread").first.wait_for()
    yield Visitor(tab)
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems + demo.harness.refusals[earlier:] == []
