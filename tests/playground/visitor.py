"""What the playground's tests do to the page and to the assistant behind it."""

from dataclasses import dataclass

from playwright.sync_api import Page, expect

from bridge.sandbox.assistant import Script
from bridge.sandbox.playground.playground import Playground, Seat
from bridge.sandbox.testbed.harness import Harness


@dataclass
class Demo:
    url: str
    harness: Harness
    playground: Playground

    def reset(self):
        for name in self.playground.state(Seat.of("alex", "space"))["switches"]:
            self.playground.switch(name, False)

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
