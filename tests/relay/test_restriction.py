"""An administrator restricts the app: events arrive, but Chat refuses every write."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import DM
from tests.scenes import PAT, click, gate, outcomes, read, restart, say, saying
from tests.story import asked, labels, writes

pytestmark = pytest.mark.both_wakers

TOLD = "administrator must allow it in the Admin console"


def restrict(world):
    """The bridge finds out when the first question's answer is refused."""
    world.chat.switches.restricted = True
    say(world, "First question")
    world.rest()


@pytest.mark.parametrize("wording", ["restricts", "must_allow"])
def test_a_question_is_refused_in_the_reply_and_starts_no_turn(world, either_path, wording):
    world.chat.switches.restriction_wording = wording
    restrict(world)
    restart(world)
    assert TOLD in say(world, "Second question").readable
    assert TOLD in say(world, "Second question", space=DM).readable
    assert "Second question" not in asked(world)


def test_it_works_again_as_soon_as_the_restriction_is_lifted(world):
    restrict(world)
    world.chat.switches.restricted = False
    [answer] = world.answer_to(Script().say("Here I am."))
    assert answer.readable == "Here I am."
    assert answer.stream
    world.answer_to(Script().say("And again."))
    [note] = saying_privately(world, "takes them now")
    assert note.thread == answer.thread


def saying_privately(world, words):
    return [each for each in world.chat.app_messages() if each.private_viewer and words in read(each)]


def test_an_approval_whose_result_nobody_would_see_is_not_sent(world):
    card = gate(world)
    restrict(world)
    assert TOLD in click(world, card, "Approve", PAT).readable
    assert outcomes(world) == ["open"]
    assert "Approve" in labels(card)


def test_help_and_status_go_on_working(world):
    restrict(world)
    attempts = len(writes(world.chat))
    assert "Ask me to explain" in say(world, "/help").readable
    assert "because an administrator restricts" in read(say(world, "/status"))
    assert len(writes(world.chat)) == attempts


def test_it_is_recognised_when_our_own_text_has_the_words_of_the_error(world):
    world.settings["streams"] = "off"
    world.ask(Script().wait(3).say("The administrator restricts this Chat app."))
    world.run(2)
    world.chat.switches.restricted = True
    world.rest()
    assert TOLD in say(world, "Second question").readable


def test_another_403_is_not_taken_for_a_restriction(world):
    world.chat.switches.preview = "403"
    world.answer_to(Script().say("One."))
    world.answer_to(Script().say("Two."))
    assert saying(world, "Two.")
    assert saying_privately(world, "Chat was refusing") == []


def test_a_busy_space_is_not_said_to_be_restricted(world):
    restrict(world)
    world.chat.switches.restricted = False
    world.settings["writes_per_second"] = 0.1  # each write then blocks the next for ten seconds
    restart(world)
    world.deliver(world.events.message("Second question"))
    world.chat.switches.restricted = True
    say(world, "Third question", space=DM)  # its refused answer casts doubt on every space
    world.chat.switches.restricted = False
    reply = say(world, "Fourth question")
    assert "Try again in a moment" in read(reply)
    assert TOLD not in read(reply)
    assert "Fourth question" not in asked(world)
