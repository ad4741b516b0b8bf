"""Saving from the page, and the small things that a visitor would trip over."""

import threading

import pytest
from playwright.sync_api import expect

from bridge.sandbox.playground import saving

pytestmark = pytest.mark.xdist_group("playground")

DIFFERENCE = [
    "--- a",
    "+++ b",
    "@@ -7,2 +7,2 @@",
    " Both have this.",
    "-Only <b>Chat</b>.",
    "+Only the replay.",
]


@pytest.mark.parametrize(
    ("choice", "content"), [("Expect what Chat shows", "shown"), ("Expect the replay", "replayed")]
)
def test_a_difference_is_shown_before_anything_is_saved(visitor, monkeypatch, choice, content):
    page, downloads = visitor.page, []
    monkeypatch.setattr(
        saving, "replay_and_compare", lambda _: saving.Saved(b"shown", b"replayed", DIFFERENCE)
    )
    page.once("download", lambda download: downloads.append(download))
    visitor.button("Save as a fixture").click()
    expect(page.get_by_role("dialog").locator("del")).to_have_text("-Only <b>Chat</b>.")
    expect(page.get_by_role("dialog").locator("ins")).to_have_text("+Only the replay.")
    visitor.button("Don't save").click()
    expect(page.get_by_role("dialog")).to_be_hidden()

    visitor.button("Save as a fixture").click()
    expect(visitor.button(choice)).to_be_visible()
    assert downloads == []
    with page.expect_download() as download:
        visitor.button(choice).click()
    assert download.value.path().read_text() == content


def test_a_message_is_answered_while_save_replays(visitor, demo, monkeypatch):
    replaying, answered = threading.Event(), threading.Event()

    def slow_replay(_snapshot):
        replaying.set()
        answered.wait(120)
        return saving.Saved(b"same", b"same", [])

    monkeypatch.setattr(saving, "replay_and_compare", slow_replay)
    visitor.button("Save as a fixture").click()
    assert replaying.wait(60)
    demo.answer_in_stages("Answered meanwhile.")
    visitor.ask("Sent during Save")
    visitor.reads("Answered meanwhile.")
    with visitor.page.expect_download():
        answered.set()


def test_enter_sends_the_next_line_of_a_test(visitor, demo):
    visitor.ask("/try I want to return my helmet")
    visitor.button("Go ahead").click()
    box = visitor.thread.get_by_role("textbox").last
    box.fill("It came two weeks ago")
    box.press("Enter")
    expect(visitor.thread.locator("p", has_text="It came two weeks ago").first).to_be_visible()
    demo.harness.wait_for(demo.harness.at_rest)


def test_the_last_row_of_the_timeline_opens_in_view(visitor, demo):
    for _ in range(10):
        demo.harness.deliver(demo.harness.events.message("/help"))
    demo.harness.wait_for(demo.harness.at_rest)
    visitor.page.reload()
    visitor.timeline.locator("summary").last.click()
    body = visitor.timeline.locator("details[open] pre")
    expect(body).not_to_be_empty()
    expect(body).to_be_in_viewport(ratio=0.8)


def test_a_dialog_quotes_an_answer_without_its_markup(visitor, demo):
    demo.answer_in_stages("The window is **30 days** in `returns_desk`.")
    visitor.ask("How long is it?")
    visitor.reads("The window is 30 days")
    visitor.thread.get_by_role("button", name="Ask about this").last.click()
    expect(visitor.page.get_by_role("dialog")).to_contain_text("The window is 30 days in returns_desk.")
    visitor.button("Close").click()
    expect(visitor.page.get_by_role("dialog")).to_be_hidden()
