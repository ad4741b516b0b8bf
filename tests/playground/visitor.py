"""What the playground's tests do to the page and to the assistant behind it."""

import shutil
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import Page, expect

from bridge.cli.demo import playground_on
from bridge.sandbox.assistant import Script
from bridge.sandbox.playground.people import Viewer
from bridge.sandbox.playground.playground import Playground
from bridge.sandbox.playground.web import page_server
from bridge.sandbox.testbed.harness import Harness

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Read in one go, since the page may be redrawn between two calls.
NEXT_STEP = """() => {
    const button = document.querySelector("button.pointed-at, #guide:not([hidden]) button.primary");
    const [title, text] = ["guide-title", "guide-text"].map((id) => document.getElementById(id).textContent);
    return button && { button, label: button.textContent, title, text };
}"""
# Nothing covers or clips it, at its top or its bottom.
IS_IN_VIEW = """(button) => {
    const { left, width, top, bottom } = button.getBoundingClientRect();
    return [top + 1, bottom - 1].every((y) => document.elementFromPoint(left + width / 2, y) === button);
}"""


@dataclass
class Demo:
    url: str
    harness: Harness
    playground: Playground

    def reset(self):
        for name in self.playground.state(Viewer.of("alex", "space"))["switches"]:
            self.playground.switch(name, False)
        self.playground.choose_rule("approver")
        self.playground.steer_story("leave")

    def answer_in_stages(self, first, *others):
        """The next answer says each of the others only after a `go_on`."""
        script = Script().say(f"{first}\n\n")
        for stage in others:
            script.wait(3600).say(f"{stage}\n\n")
        with self.harness.sandbox.lock:
            self.harness.assistant.queue(script)

    def go_on(self):
        with self.harness.sandbox.lock:
            self.harness.assistant.turns[-1].hurry()


@dataclass
class Visitor:
    page: Page

    @property
    def thread(self):
        return self.page.locator(".thread").last

    @property
    def timeline(self):
        return self.page.get_by_role("region", name="Timeline")

    @property
    def box(self):
        return self.page.get_by_role("textbox", name="Message", exact=True)

    @property
    def notice(self):
        return self.page.get_by_role("status", include_hidden=True)

    @property
    def guide(self):
        return self.page.get_by_role("region", name="Guide")

    def follow_guide(self, until):
        """Do whatever the guide says, up to the chapter with that title. Return the labels that were pressed.

        Whatever is pressed must be wholly in view, without any scrolling by the visitor.
        """
        pressed = []
        while True:
            step = self.page.wait_for_function(NEXT_STEP).get_properties()
            if step["title"].json_value() == until:
                return pressed
            assert len(pressed) < 30, f"The guide goes in circles: {pressed}"
            pressed.append(step["label"].json_value())
            self.page.wait_for_function(IS_IN_VIEW, arg=step["button"])
            step["button"].as_element().click()
            expect(self.page.locator("#guide-text")).not_to_have_text(step["text"].json_value())

    def button(self, label):
        return self.page.get_by_role("button", name=label, exact=True).last

    def switch(self, label):
        return self.page.get_by_role("switch", name=label)

    def turn_on(self, label, on=True):
        with self.page.expect_response("**/api/switch?*"):
            self.switch(label).set_checked(on)

    def become(self, person):
        self.page.get_by_label("You are").select_option(person)

    def ask(self, text):
        self.box.fill(text)
        self.page.keyboard.press("Enter")

    def attach(self, name, content=b"Notes"):
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        self.page.locator("input[type=file]").set_input_files(file)

    def sees(self, text):
        expect(self.thread).to_contain_text(text)

    def reads(self, text):
        """Waits for an answer with that text to be finished."""
        self.sees(text)
        expect(self.button("Stop")).to_have_count(0)


@contextmanager
def running_demo(speed):
    """Run a demo in this process, so that a test can script a turn and decide when it goes on."""
    with socket.create_server(("127.0.0.1", 0)) as listener, Harness() as harness:
        playground = playground_on(harness, speed)
        server = page_server(playground, listener)
        playground.start()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Demo(f"http://127.0.0.1:{listener.getsockname()[1]}/", harness, playground)
        server.shutdown()
        playground.close()


@contextmanager
def visiting(tab, demo):
    """Open the page. Fail if it throws or reaches out, or the bridge breaks one of the sandbox's rules."""
    problems, earlier = [], len(demo.harness.refusals)
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda line: "Content Security Policy" in line.text and problems.append(line.text),
        "request": lambda request: request.url.startswith(demo.url) or problems.append(request.url),
    }
    tab.goto("about:blank")  # the last page may still be polling another demo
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
