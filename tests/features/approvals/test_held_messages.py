"""A message that would spend an open approval waits, and is never stranded."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import Plan
from bridge.sandbox.events import ALEX, SAM, thread_of
from tests.scenes import PAT, click, gate, outcomes, read, restart, say, saying
from tests.story import asked, labels, with_button


def hold(world, script=None, user=SAM):
    card = gate(world, script)
    say(world, "yes", thread=card.thread, user=user)
    [note] = with_button(world, "Send anyway")
    return card, note


@pytest.mark.parametrize(("label", "outcome"), [("Approve", "approved"), ("Decline", "declined")])
def test_even_a_yes_is_held_until_the_card_is_decided(world, either_path, label, outcome):
    card, note = hold(world, user=PAT)
    assert note.readable.startswith("Pat Example, I'm holding your message until")
    assert outcomes(world) == ["open"]
    restart(world)
    click(world, card, label, PAT)
    assert (outcomes(world), asked(world)) == ([outcome], ["Add a variable.", "", "yes"])
    assert labels(note) == []


def test_a_message_that_was_queued_before_the_card_is_held_too(world):
    world.settings["approvers"] = PAT["email"]
    say(world, "thanks", thread=thread_of(world.ask(Script().wait(5).confirm())))
    assert outcomes(world) == ["open"]
    assert len(with_button(world, "Send anyway")) == 1


def test_it_stays_held_when_the_approval_raises_another_card(world):
    card, note = hold(world)
    world.assistant.queue(Script().confirm())
    click(world, card, "Approve", PAT)
    assert outcomes(world) == ["approved", "open"]
    assert with_button(world, "Send anyway") == [note]


@pytest.mark.parametrize("user", [ALEX, PAT])
def test_the_asker_or_an_approver_can_send_it_anyway(world, either_format, user):
    card, note = hold(world)
    click(world, note, "Send anyway", user)
    assert (outcomes(world), asked(world)[-1]) == (["spent"], "yes")
    assert card.readable.startswith(f"Cancelled by {user['displayName']}, who chose")
    assert labels(card) == labels(note) == []


def test_its_own_sender_cannot_send_it_anyway(world):
    _, note = hold(world)
    assert click(world, note, "Send anyway", SAM).private_viewer == SAM["name"]
    assert outcomes(world) == ["open"]


def test_only_its_sender_or_an_approver_can_discard_it(world):
    card, note = hold(world)
    assert click(world, note, "Discard", ALEX).private_viewer == ALEX["name"]
    click(world, note, "Discard", SAM)
    click(world, card, "Approve", PAT)
    assert note.readable == "Sam Example discarded the held message."
    assert "yes" not in asked(world)


def test_it_is_sent_when_the_card_expires(world):
    _, note = hold(world, Script().confirm(expires_in=30))
    world.rest()
    assert (asked(world)[-1], labels(note)) == ("yes", [])


def test_a_queue_full_of_held_messages_still_takes_the_approval(world):
    card = gate(world)
    replies = [say(world, f"Hurry {n}", thread=card.thread) for n in range(12)]
    assert "already waiting" in replies[-1].readable
    click(world, card, "Approve", PAT)
    assert outcomes(world) == ["approved"]
    assert asked(world)[2:] == [f"Hurry {n}" for n in range(11)]


def test_forgetting_the_conversation_withdraws_the_card_and_the_message(world):
    card, note = hold(world)
    click(world, say(world, "/forget", thread=card.thread), "Delete")
    assert note.readable == "Withdrawn: the conversation was deleted."
    assert card.readable == f"{note.readable} “Update the app”"
    assert asked(world) == ["Add a variable."]


def test_an_operations_report_waits_for_the_card_too(world):
    card = gate(world, Script().operation(Plan(seconds=10)).confirm())
    world.rest()
    assert (outcomes(world), world.assistant.reports) == (["open"], [])
    click(world, card, "Approve", PAT)
    assert (outcomes(world), len(world.assistant.reports)) == (["approved"], 1)


def test_a_held_report_says_what_it_waits_for(world):
    card = gate(world, Script().operation(Plan(seconds=10)).confirm())
    world.rest()
    [progress] = saying(world, "4 of 5 passed")
    later = world.answers[world.answers.index(card) + 1 :]
    assert "approv" in read(progress, *later)


def test_send_anyway_after_the_decision_gets_a_private_answer(world):
    card, note = hold(world)
    world.assistant.queue(Script().wait(20).say("Done."))
    world.deliver(world.events.click(card, "Approve", user=PAT))
    assert world.deliver(world.events.click(note, "Send anyway")) is not None


def test_send_anyway_works_after_the_approvers_have_been_removed(world):
    _, note = hold(world)
    world.settings["approvers"] = ""
    restart(world)
    click(world, note, "Send anyway")
    assert asked(world)[-1] == "yes"
