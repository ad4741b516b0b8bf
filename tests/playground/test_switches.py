"""An answer survives what the inspector does to it."""

import re

import pytest
from playwright.sync_api import expect

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import SAM
from bridge.sandbox.playground.people import Viewer

pytestmark = pytest.mark.xdist_group("playground")


def stages(visitor):
    return re.findall(r"Stage (\d)", visitor.thread.inner_text())


@pytest.mark.parametrize(
    ("switch", "sign"),
    [("Early expiry", "404"), ("Lost reply", "lost"), ("Handoff", "stream (attach)")],
)
def test_a_fault_strikes_once_in_mid_answer(visitor, demo, switch, sign):
    demo.answer_in_stages("Stage 1.", "Stage 2.", "Stage 3.")
    visitor.ask(switch)
    visitor.sees(switch)
    visitor.sees("Stage 1.")
    visitor.turn_on(switch)
    demo.go_on()
    expect(visitor.timeline.get_by_text(sign, exact=True).last).to_be_attached()
    expect(visitor.switch(switch)).not_to_be_checked()
    demo.go_on()
    visitor.reads("Stage 3.")
    assert stages(visitor) == ["1", "2", "3"]


def test_429s_are_marked_and_classic_events_are_named(visitor, demo):
    visitor.turn_on("429s")
    visitor.turn_on("Classic events")
    demo.answer_in_stages("Stage 1.", "Stage 2.")
    visitor.ask("Throttled")
    visitor.sees("Throttled")
    visitor.sees("Stage 1.")
    demo.go_on()
    visitor.reads("Stage 2.")
    expect(visitor.timeline.locator(".refused .status").last).to_have_text("429")
    expect(visitor.timeline).to_contain_text("Alex Example, classic")
    assert stages(visitor) == ["1", "2"]


def test_an_answer_is_finished_after_the_bridge_is_killed(visitor, demo):
    demo.answer_in_stages("Stage 1.", "Stage 2.")
    victim, asked = demo.harness.bridge, len(demo.harness.assistant.turns)
    visitor.ask("Doomed")
    visitor.sees("Doomed")
    visitor.sees("Stage 1.")
    visitor.button("Kill the bridge").click()
    expect(visitor.timeline).to_contain_text("The bridge was killed")
    demo.go_on()
    visitor.reads("Stage 2.")
    assert stages(visitor) == ["1", "2"]
    assert victim.alive is False
    assert len(demo.harness.assistant.turns) == asked + 1


def test_sign_in_is_turned_on_refused_given_revoked_and_turned_off(visitor, demo):
    """One test, since each of these switches costs a restart."""
    page, harness = visitor.page, demo.harness
    prompts = page.locator("article", has_text="This app needs you to sign in.")
    turns = harness.assistant.turns

    def consent(button, answer, outcome):
        visitor.button(button).click()
        visitor.button(answer).click()
        expect(visitor.notice).to_contain_text(outcome)

    visitor.turn_on("Early expiry")
    visitor.turn_on("No streams")
    expect(visitor.switch("Early expiry Needs streams")).to_be_disabled()
    expect(visitor.switch("Early expiry")).not_to_be_checked()
    streams = len(harness.chat.streams)
    visitor.become("sam")
    demo.answer_in_stages("Stage 1.", "Stage 2.")
    visitor.ask("Cut off")
    visitor.sees("Cut off")
    visitor.sees("Stage 1.")
    visitor.turn_on("People sign in")
    visitor.reads("Sign-in has been turned on or off")
    demo.go_on()

    asked = len(turns)
    visitor.ask("Never sent")
    visitor.ask("A second try")
    expect(prompts).to_have_count(2)
    for _ in range(2):
        consent("Sign in", "Refuse", "You didn't give access")
        visitor.button("Close the notice").click()
        expect(visitor.notice).to_be_empty()
    assert (len(turns), harness.sign_in.grants) == (asked, [])
    consent("Sign in", "Allow", "Signed in.")
    visitor.reads("has no script for")
    expect(prompts).to_have_count(0)
    assert [(turn.message, turn.caller) for turn in turns[asked:]] == [("A second try", SAM["email"])]

    with harness.sandbox.lock:
        harness.sign_in.revoke(SAM)
        harness.assistant.queue(Script().say("Welcome back."))
    visitor.ask("After revoking it at Google")
    visitor.reads("Your sign-in has ended")
    visitor.button("Sign in").click()
    consent("Sign in with Google", "Allow", "You are signed in.")
    visitor.reads("Welcome back.")
    expect(visitor.button("✓ You have signed in")).to_be_disabled()
    expect(visitor.button("Sign in with Google")).to_have_count(0)

    visitor.ask("/signout")
    visitor.sees("my access to your account is revoked")
    assert [grant.state for grant in harness.sign_in.grants] == ["revoked"] * 2
    visitor.ask("/signout")
    visitor.sees("You aren't signed in")
    visitor.ask("Signed out")
    expect(prompts).to_have_count(1)
    visitor.turn_on("People sign in", False)
    expect(prompts).to_have_count(0)
    outcome = demo.playground.sign_in(Viewer.of("sam", "dm"), harness.chat.prompts[-1].url, "given")
    assert outcome.startswith("People sign in is off")
    assert len(harness.chat.streams) == streams
