"""A change that is asked for in a direct chat, and decided in another."""

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, direct_chat
from tests.features.changes.shop import (
    NEW,
    OLD,
    instruction,
    propose,
)
from tests.scenes import PAT, click, read, say, saying
from tests.story import with_button


def from_direct_chat(world):
    world.settings["approvers"] = PAT["email"]
    say(world, "/help", space=direct_chat(PAT), user=PAT)
    card = propose(world, space=direct_chat(ALEX))
    click(world, click(world, card, "Request review"), "Send for review")
    return next(m for m in with_button(world, "Approve") if m.space == direct_chat(PAT)["name"])


def test_an_approver_elsewhere_gets_the_diff_and_can_undo_it(world):
    click(world, from_direct_chat(world), "Approve", PAT)
    world.rest(horizon=400)
    [theirs] = [each for each in with_button(world, "Undo") if each.space == direct_chat(PAT)["name"]]
    assert NEW in read(theirs)
    click(world, theirs, "Undo", PAT)
    assert (instruction(world), with_button(world, "Undo")) == (OLD, [])
    assert len({each.space for each in saying(world, "Undone by")}) == 2


def test_a_remote_approver_is_told_when_no_new_card_follows(world):
    copy = from_direct_chat(world)
    world.assistant.queue(Script().say("14 becomes 30. Shall I go ahead?"))
    click(world, copy, "Show the change", PAT)
    world.rest(horizon=400)
    assert "didn't ask again, so nothing waits" in copy.readable
