"""Takes the docs' screenshots of the playground. Run it with `make screenshots`.

The page uses the font Inter if it is installed, and otherwise the system's own.
"""

import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.playground.visitor import CHROMIUM, CHROMIUM_ARGUMENTS, Visitor, running_demo

IMAGES = Path(__file__).parents[2] / "docs" / "images"
SIZE = {"width": 1200, "height": 736}


def live_answer(visitor, demo):
    """Show an answer that is still being written, with its steps, a citation's card and Stop."""
    visitor.button("Explain an agent").click()
    visitor.thread.locator(".steps summary").click()
    visitor.sees("Refunds")
    with demo.harness.sandbox.lock:  # the page gets no more text while this is held
        visitor.thread.evaluate("each => each.scrollIntoView({ block: 'center' })")
        visitor.thread.locator(".cited", has_text="returns_desk").first.hover()
        expect(visitor.page.get_by_role("tooltip")).to_be_visible()
        expect(visitor.button("Stop")).to_be_in_viewport()
        visitor.page.screenshot(path=IMAGES / "playground.png")
    visitor.reads("Worth fixing")


def approved_change(visitor, demo):
    """Show a fix that Sam asked for and Alex approved, with its diff and Undo."""
    visitor.become("sam")
    visitor.button("Fix a fault").click()
    visitor.sees("Approval needed")
    visitor.become("alex")
    visitor.button("Approve").click()
    expect(visitor.button("Undo")).to_be_visible()
    demo.harness.wait_for(demo.harness.at_rest)
    visitor.page.mouse.move(0, 0)
    visitor.page.evaluate("document.activeElement.blur()")
    approval = visitor.thread.locator("article", has_text="Approved by")
    approval.evaluate("each => each.scrollIntoView({ block: 'start' })")
    expect(visitor.button("Undo")).to_be_in_viewport()
    visitor.page.screenshot(path=IMAGES / "changes.png")


def main():
    if CHROMIUM is None:
        sys.exit("Chromium is not on PATH. Install it, for example with apt install chromium.")
    expect.set_options(timeout=60_000)
    with running_demo(speed=1) as demo, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_ARGUMENTS)
        page = browser.new_page(viewport=SIZE, device_scale_factor=1.5, reduced_motion="reduce")
        page.goto(demo.url)
        for take in (live_answer, approved_change):
            take(Visitor(page), demo)
    print(f"The screenshots are in {IMAGES}.")


if __name__ == "__main__":
    main()
