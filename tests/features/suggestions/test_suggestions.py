"""Suggested replies after an answer, and starters on the welcome."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import DM, SAM, person
from tests.scenes import click, converse, forged, gate, id_on, outcomes, read, reply_to, saying, sign_in
from tests.story import asked, calls, labels, with_button, writes


def welcome(world, **details):
    return reply_to(world, world.events.added(**details))


def own_welcome(world):
    """With Google's starters."""
    sign_in(world)
    return welcome(world, space=DM)


def tokens(world):
    return [call.request.body.get("contextToken") for call in calls(world.assistant, "stream")]


@pytest.mark.parametrize("after", [0, 4])
def test_suggestions_follow_the_text_and_one_click_counts(world, either_path, after):
    converse(world, Script().say("Hello.").suggest("Run them", "Show the tools", after=after))
    world.rest()
    [offer] = world.answers
    assert offer.created < calls(world.assistant, "sessions.get")[0].time
    assert labels(offer) == ["Run them", "Show the tools", "Open in CX Agent Studio"]
    second = world.events.click(offer, "Run them")
    click(world, offer, "Show the tools", SAM)
    assert "already settled" in world.deliver(second)
    assert (asked(world)[1:], read(offer)) == (
        ["Show the tools"],
        "Hello.\nSam Example replied: Show the tools",
    )
    assert len(world.assistant.sessions) == 1


def test_suggestions_that_cannot_be_read_leave_no_trace(world):
    world.assistant.fail_next("sessions.get", 503, times=2)
    converse(world, Script().say("Hello.").suggest("Run them"))
    world.rest()
    assert read(*world.answers) == "Hello."


def test_an_old_suggestion_does_not_spend_an_approval(world):
    world.settings["approvers"] = "pat@example.com"
    thread = converse(world, Script().say("Hello.").suggest("Yes"))
    old = world.events.click(world.answers[-1], "Yes")
    gate(world, thread=thread)
    reply_to(world, old)
    assert outcomes(world) == ["open"]


def test_a_suggested_yes_does_not_answer_a_later_question(world):
    thread = converse(world, Script().say("Shall I list the tools?").suggest("Yes"))
    stale = world.events.click(world.answers[-1], "Yes")
    converse(world, Script().say("Shall I rerun all the evaluations?"), "No. What failed?", thread=thread)
    assert "moved on" in read(reply_to(world, stale))
    assert asked(world)[1:] == ["No. What failed?"]


def test_a_starter_begins_a_session_with_its_token(world, either_path, either_format):
    message = own_welcome(world)
    assert "Resume your last session" not in labels(message)
    click(world, message, "Explain this app")
    click(world, message, "Run the evaluations")
    assert asked(world) == ["What does this app do?", "Run the evaluations."]
    assert tokens(world) == ["context-1", None]
    assert [answer.thread for answer in saying(world, "scripted")] == [message.thread] * 2


def test_two_starters_at_once_use_the_token_once(world):
    world.assistant.switches.odd_context_token = "ignored"
    message = own_welcome(world)
    for label in ("Explain this app", "Run the evaluations"):
        world.post(world.events.click(message, label), world.process)
    world.run(1)
    world.rest()
    assert tokens(world) == ["context-1", None]


def test_retrying_a_starter_leaves_out_the_token(world):
    world.assistant.switches.odd_context_token = "ignored"
    world.assistant.queue(Script().say("Half").fail())
    click(world, own_welcome(world), "Explain this app")
    click(world, with_button(world, "Retry")[0], "Retry")
    assert tokens(world) == ["context-1", None]


def test_a_prefill_is_finished_by_the_person_before_it_is_sent(world):
    box = click(world, welcome(world), "Add a tool")
    assert asked(world) == []
    assert box.private_viewer
    click(world, box, "Send", form={"message": "Add a tool that locks cards."})
    assert asked(world) == ["Add a tool that locks cards."]


def test_a_starter_that_was_not_offered_sends_nothing(world):
    message = welcome(world)
    event = forged(world, message, "Explain this app", id=id_on(message.buttons[0])[:-1] + "9")
    assert "no longer works" in world.deliver(event)
    assert world.rows("SELECT * FROM turns") == []


def test_a_stranger_is_welcomed_without_starters(world):
    message = welcome(world, user=person("Eve", "eve@elsewhere.test"))
    assert (message.readable[:3], labels(message)) == ("Hi!", [])


def test_where_google_has_no_starters_ours_are_offered(world):
    world.assistant.switches.starters = "501"
    click(world, own_welcome(world), "Explain this app")
    assert (asked(world), tokens(world)) == (["What does this app do?"], [None])


def test_unused_suggestions_leave_the_answer_once_the_next_one_is_written(world, either_path):
    thread = converse(world, Script().say("Hello.").suggest("Yes"))
    [first] = world.answers
    stale = world.events.click(first, "Yes")
    world.ask(Script().say("Again.\n\n").wait(20), "Go on", thread=thread)
    world.run(5)
    assert "moved on" in world.deliver(stale)
    assert "Yes" in labels(first)
    world.rest()
    assert "Yes" not in labels(first)
    assert read(first) == "Hello."
    assert asked(world)[1:] == ["Go on"]


def test_suggestions_below_an_answer_with_steps_shrink_to_one_line(world):
    thread = converse(world, Script().tool("list_tools").say("Hello.").suggest("Yes", "No"))
    answer, offer = world.answers
    converse(world, Script().say("Again."), "Go on", thread=thread)
    assert read(offer) == "Suggested earlier: Yes · No"
    assert labels(offer) == []
    assert answer.edits == 0


def test_a_starter_gives_way_to_who_asked_it_at_no_cost_in_writes(world, either_format):
    message = welcome(world)
    greeting, second = read(message), world.events.click(message, "Explain this app")
    assert click(world, message, "Explain this app", SAM) is None
    assert labels(message) == ["Run the evaluations", "Add a tool"]
    assert read(message) == f"{greeting}\nSam Example asked: What does this app do?"
    assert not [call for call in writes(world.chat) if message.name in call.request.path]
    assert "Sam Example asked" in read(reply_to(world, second))
    assert asked(world) == ["What does this app do?"]
