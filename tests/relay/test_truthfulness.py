"""What the app says of a change or a command is so, and no words go missing on the way."""

import json

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.service import Fault
from bridge.sandbox.events import DM, SPACE, thread_of
from tests.scenes import PAT, click, converse, gate, read, reply_to, say
from tests.story import asked, assert_whole, flowing, labels, numbers, upto, wait_for_text, with_button

MAYBE = "The change may have been made"


@pytest.mark.parametrize("end", ["stop", "failure", "whole"])
def test_an_approved_change_that_is_cut_short_may_have_been_made(world, either_path, end):
    card = gate(world)
    world.assistant.queue(flowing().fail() if end == "failure" else flowing())
    world.deliver(world.events.click(card, "Approve", user=PAT))
    wait_for_text(world)
    if end == "stop":
        world.deliver(world.events.message("stop", thread=card.thread))
    world.rest()
    [answer] = [message for message in world.answers if "w0x" in message.text]
    assert [MAYBE in message.readable for message in (card, answer)] == [end != "whole"] * 2


@pytest.mark.parametrize("label", ["Approve", "Decline"])
def test_a_change_that_was_declined_or_never_sent_is_not_said_to_be_made(world, label):
    card = gate(world)
    world.assistant.queue(flowing().fail())
    if label == "Approve":
        world.assistant.fail_next("stream", 400)
    click(world, card, label, PAT)
    assert "Reference:" in world.answers[-1].readable
    assert MAYBE not in read(*world.answers)


@pytest.mark.parametrize("label", ["Send instruction", "Decline"])
def test_a_declined_card_keeps_the_instruction_that_was_sent(world, label):
    card = gate(world)
    click(world, card, label, form={"instruction": "Only in the draft."})
    world.rest()
    assert world.assistant.turns[1].request["confirmationResponse"]["answerText"] == "Only in the draft."
    assert read(card).endswith("Instruction\nOnly in the draft.")


def test_a_question_after_new_streams_in_a_direct_chat(world, either_format):
    world.chat.switches.odd_anchor = "works"
    first = converse(world, Script().say("One."), space=DM)
    world.assistant.queue(flowing())
    assert reply_to(world, event := world.events.slash_command("/new", 2, "And this?", space=DM)) is None
    answer = world.answers[-1]
    assert answer.stream
    assert numbers(answer) == upto(100)
    assert asked(world)[1] == "And this?"
    assert answer.thread == thread_of(event) != first
    assert len(world.assistant.sessions) == 2


def test_if_chat_streams_no_reply_to_a_command_other_questions_still_stream(world):
    world.settings["approvers"] = "alex@example.com"
    world.assistant.queue(Script().confirm(), Script().say("Changed."))
    reply_to(world, world.events.slash_command("/new", 2, "Change it", space=DM))
    click(world, with_button(world, "Approve")[0], "Approve")
    assert world.answers[-1].readable == "Changed."
    assert world.answer_to(Script().say("Next."), space=DM)[-1].stream


def test_in_a_space_a_question_after_new_is_shown_to_those_who_read_the_answer(world):
    reply = reply_to(world, world.events.slash_command("/new", 2, "What does it do?"))
    assert (asked(world), reply.private_viewer) == (["What does it do?"], "")
    assert read(reply).endswith("What does it do?")


@pytest.mark.parametrize("typed", ["/foo", "/Foo.", "/", "/re-run?"])
def test_an_unknown_command_alone_gets_the_list(world, typed):
    reply = say(world, typed)
    assert asked(world) == []
    assert reply.private_viewer
    assert "/sessions: " in read(reply)


@pytest.mark.parametrize("typed", ["/api/orders returns 500", "/api/orders", "/orders fails", "/agent.yaml"])
def test_a_path_is_a_question(world, typed):
    say(world, typed)
    assert asked(world) == [typed]


@pytest.mark.parametrize("thread", ["of another space", "deleted", "deleted, and Chat says 404"])
def test_an_answer_and_its_card_arrive_whatever_became_of_their_thread(world, either_path, thread):
    world.settings["approvers"] = PAT["email"]
    event = world.events.message("Hello")
    gone = thread_of(event)
    if thread == "of another space":
        event["chat"]["messagePayload"]["message"]["thread"]["name"] = "spaces/Other/threads/T"
    world.assistant.queue(flowing(100, 20).confirm())
    world.deliver(event)
    if thread != "of another space":
        wait_for_text(world)
        world.chat.delete_thread(gone)
    if "404" in thread:
        world.chat.fault = lambda method, request: Fault(404) if gone in json.dumps(request.body) else None
    world.rest()
    assert_whole(world, 100)
    assert "Approve" in labels(world.answers[-1])
    assert world.answers[-1].space == SPACE["name"]
    if thread != "of another space":
        assert len({message.thread for message in world.answers}) == 1


@pytest.mark.parametrize("space", [SPACE, DM], ids=["space", "direct chat"])
def test_the_service_accounts_history_is_nobodys_starters(world, space):
    world.assistant.starters.suggestions = [{"label": "Go on with salaries", "sendMessage": "Salaries"}]
    welcome = reply_to(world, world.events.added(space=space))
    assert labels(welcome) == ["Explain this app", "Run the evaluations", "Add a tool"]
    assert [call.method for call in world.assistant.calls] == ["apps.get"]
