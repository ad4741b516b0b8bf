"""A person at the page, in a real browser, with a real bridge behind it."""

import re
import subprocess
import sys
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import SAM
from bridge.sandbox.playground import answers
from bridge.sandbox.testbed.harness import Delivered

pytestmark = pytest.mark.xdist_group("playground")

MARKUP = "<img src=x onerror=alert(1)><u>raw</u>"


def test_an_answer_has_steps_citations_and_sources_and_its_tokens_follow_each_other(visitor):
    expect(visitor.page.get_by_role("group", name="Scripted messages")).to_be_visible()
    visitor.button("Explain an agent").click()
    visitor.reads("Worth fixing")
    visitor.thread.get_by_text("3 steps").click()
    expect(visitor.thread.get_by_role("listitem").last).to_contain_text("Reading the app's tools")
    visitor.thread.locator(".cited", has_text="find_order").hover()
    expect(visitor.page.get_by_role("tooltip")).to_contain_text("Looks up an order by its number.")
    expect(visitor.thread.locator(".sources a")).to_have_text(["The app", "CX Agent Studio guide"])

    rows = visitor.timeline.locator("li", has_text="streams.").locator(".tokens").all_inner_texts()
    tokens = [row.partition("→")[::2] for row in rows]
    tokens = tokens[max(n for n, (sent, _) in enumerate(tokens) if not sent.strip()) :]
    assert tokens[-1][1].strip() == "end"
    assert all(before[1].strip() == after[0].strip() for before, after in pairwise(tokens))
    visitor.timeline.get_by_text("message", exact=True).last.click()
    expect(visitor.timeline.locator("details[open] pre")).to_contain_text("Explain how the returns agent")


def test_only_the_approver_approves_and_only_the_other_sees_the_refusal(visitor, demo):
    visitor.button("Approve a change").click()
    visitor.sees("Approval needed")
    visitor.become("sam")
    visitor.button("Approve").click()
    expect(visitor.thread.locator(".private")).to_contain_text("Only an approver can do that")
    assert demo.harness.assistant.cards[-1].outcome == "open"
    visitor.become("alex")
    visitor.button("Approve").click()
    visitor.reads("Updated the agent returns_desk")
    visitor.sees("Approved by Alex Example.")
    expect(visitor.thread).not_to_contain_text("Only an approver")
    assert demo.harness.studio.entries[-1].fields == ["instruction"]


def test_a_form_is_answered(visitor, demo):
    visitor.button("Choose options").click()
    visitor.thread.get_by_label("Pick a time slot").check()
    visitor.thread.get_by_label("Or in your own words").last.fill("Cargo bikes")
    visitor.button("Send answers").click()
    visitor.reads("Which bikes do you repair? Cargo bikes")
    assert demo.harness.assistant.turns[-1].message == (
        "> How should customers book a repair?\nPick a time slot\n\n> Which bikes do you repair?\nCargo bikes"
    )


def test_a_file_is_uploaded_and_markup_stays_text(visitor, demo):
    script = Script().think(MARKUP).tool("render_console_card", {"title": f"Card {MARKUP}"}, wrapped=True)
    demo.harness.assistant.queue(script.say(f"Answer `{MARKUP}` [link](javascript:alert(1)) {MARKUP}"))
    visitor.attach(name := "<img src=x onerror=alert(1)>.txt")
    visitor.ask(f"Question {MARKUP}")
    visitor.reads("Card")
    shown = visitor.thread.inner_text().replace("\u200b", "")
    assert [text for text in (name, f"Question {MARKUP}", f"Answer {MARKUP}") if text not in shown] == []
    assert shown.count(MARKUP) == 4
    expect(visitor.page.locator("img:not([src='icon.svg']), u, [href^=javascript]")).to_have_count(0)
    [uri] = demo.harness.assistant.turns[-1].request["attachedGcsUris"]
    assert demo.harness.storage.objects[uri].data == b"Notes"


def test_text_shows_live_and_only_the_asker_gets_chats_stop(visitor, demo):
    demo.answer_in_stages("Early words.", "Late words.")
    visitor.ask("Go on and on")
    visitor.sees("Early words.")
    visitor.become("sam")
    expect(visitor.thread.locator(".progress")).to_have_text("Writing the answer")
    visitor.become("alex")
    visitor.button("Stop").click()
    visitor.reads("Stopped.")
    demo.harness.wait_for(lambda: demo.harness.assistant.turns[-1].cancel_hit)
    expect(visitor.thread).not_to_contain_text("Late words.")


def test_the_keyboard_alone_asks_follows_up_and_reads_a_citation(visitor, demo):
    page, keys, turns = visitor.page, visitor.page.keyboard, demo.harness.assistant.turns
    keys.press("Tab")
    keys.press("Enter")  # the skip link
    keys.type("Explain this app\n")
    visitor.sees("Explain this app")
    visitor.reads("Worth fixing")
    visitor.thread.get_by_text("3 steps").focus()
    keys.press("Tab")
    expect(page.get_by_role("tooltip")).to_contain_text("Helps with orders and returns.")
    keys.press("Escape")
    expect(page.get_by_role("tooltip")).to_be_hidden()
    page.reload()
    visitor.button("Reply in thread").press("Enter")
    keys.type("Thanks\n")
    visitor.reads("has no script for")
    assert turns[-1].session == turns[-2].session


def test_a_saved_conversation_replays_to_the_same_messages(visitor, demo, tmp_path):
    visitor.become("sam")
    visitor.button("Direct chat").click()
    visitor.button("Draft a document").click()
    visitor.button("Post it here").click()
    visitor.reads("from nine to five")
    visitor.ask("/help")
    visitor.sees("/sessions")
    demo.harness.wait_for(demo.harness.at_rest)
    with visitor.page.expect_download() as download:
        with visitor.page.expect_response("**/api/recording?*") as reply:
            visitor.button("Save as a fixture").click()
        if reply.value.json()["difference"]:  # earlier tests have broken things in this playground
            visitor.button("Expect the replay").click()
    download.value.save_as(path := tmp_path / "saved.jsonl")
    assert re.search(r'"expected".*from nine to five', path.read_text("utf-8"))
    assert not re.search(r"Sam Example|example\.com|DirectSam|sandbox-", path.read_text("utf-8"))
    command = [sys.executable, "-m", "bridge", "replay", "--check", path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.stdout, result.stderr, result.returncode) == (f"{path}: ok\n", "", 0)


def test_an_evaluation_and_a_long_answer_fit_a_phone_in_the_dark(visitor):
    page = visitor.page
    light = page.evaluate("() => getComputedStyle(document.body).backgroundColor")
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)
    visitor.button("Run an evaluation").click()
    visitor.sees("5 scenarios")
    visitor.button("Direct chat").click()
    visitor.button("A very long answer").click()
    visitor.reads("That is the whole plan.")
    numbers = re.findall(r"Scenario (\d+):", visitor.thread.inner_text())
    assert numbers == re.findall(r"Scenario (\d+):", answers.long_plan())
    expect(visitor.thread.locator("article")).to_have_count(4)  # a greeting, the question and two parts
    visitor.button("# Agent builders").click()
    visitor.reads("Evaluation scorecard")
    for wide in ("html", "#scroller"):
        assert page.locator(wide).evaluate("each => each.scrollWidth <= each.clientWidth")
    expect(visitor.timeline).to_be_hidden()
    visitor.button("Inspector").click()
    expect(visitor.timeline).to_be_visible()


def test_a_message_action_opens_a_dialog_whose_answer_has_a_mention_and_colours(visitor, demo, monkeypatch):
    """The replies are the test's own, so that it can use all that the page draws."""
    page, chat, events = visitor.page, demo.harness.chat, []
    ask = {"text": "Ask", "onClick": {"action": {"function": demo.harness.events.url}}}
    field = {"textInput": {"name": "question", "label": "Your question"}}
    form = {
        "header": {"title": "Ask"},
        "sections": [{"widgets": [field]}],
        "fixedFooter": {"primaryButton": ask},
    }
    diff = {"textParagraph": {"text": '<font color="#b3261e"><s>30</s></font> days'}}
    message = {"text": f"<{SAM['name']}>, look.", "cardsV2": [{"card": {"sections": [{"widgets": [diff]}]}}]}
    opening = {"action": {"navigations": [{"pushCard": form}]}}
    replies = [
        *(opening, {}, opening),
        {"action": {"notification": {"text": "Type a question."}}},
        {"hostAppDataAction": {"chatDataAction": {"createMessageAction": {"message": message}}}},
    ]

    def deliver(event):
        with demo.harness.sandbox.lock:
            chat.hear(event)
            events.append(event)
            demo.harness.deliveries.append(Delivered(demo.harness.sandbox.clock(), event, 200))
            chat.accept_reply(event, replies.pop(0))

    monkeypatch.setattr(demo.playground, "_deliver", deliver)
    monkeypatch.setitem(demo.playground._facts.actions, "Ask about this", 99)
    page.reload()
    dialog = page.get_by_role("dialog")
    visitor.button("Ask about this").click()
    visitor.button("Close").click()
    expect(dialog).to_be_hidden()
    visitor.button("Ask about this").click()
    visitor.button("Ask").click()
    expect(dialog).to_contain_text("Type a question.")
    dialog.get_by_label("Your question").fill("Why?")
    visitor.button("Ask").click()
    expect(dialog).to_be_hidden()
    assert events[-1]["commonEventObject"]["formInputs"]["question"]["stringInputs"]["value"] == ["Why?"]
    expect(visitor.thread.locator(".mention")).to_have_text("@Sam Example")
    expect(visitor.thread.locator(".coloured")).to_have_css("color", "rgb(179, 38, 30)")
    expect(visitor.notice).to_be_empty()


def test_a_quoted_message_is_shown_and_reaches_the_assistant(visitor, demo):
    demo.answer_in_stages("The window is long.")
    visitor.ask("Something to quote")
    visitor.reads("The window is long.")
    visitor.button("Quote").click()
    expect(visitor.button("Quoting Example App · remove")).to_be_visible()
    visitor.ask("Is that so?")
    visitor.reads("The quoted message reached the assistant")
    expect(visitor.thread.locator("blockquote")).to_contain_text("The window is long.")
    sent = demo.harness.assistant.turns[-1].message
    assert sent.startswith("Quoted message from Example App:\n> The window is long.")
    assert sent.endswith("Is that so?")
    expect(visitor.button("Quoting Example App · remove")).to_be_hidden()
