"""A feature that fails, or that has been removed, harms nothing else."""

import pytest

from bridge import __version__, api
from bridge.api import cards
from bridge.sandbox.assistant import Script
from bridge.sandbox.events import thread_of
from tests.api.parts import Note, adding, bump, command, draw_note, shown
from tests.scenes import click, read, reply_to, restart, say

pytestmark = pytest.mark.both_wakers

NOTE = api.State("note", Note)
PRIVATE_WORDS = "words that no log may hold"


def fail(*_):
    raise ValueError(PRIVATE_WORDS)


def assert_the_rest_works(world, **where):
    assert world.answer_to(Script().say("Still here."), **where)[-1].readable.startswith("Still here.")
    assert __version__ in read(say(world, "/status", **where))


def store_and_fail(interaction):
    with interaction.transaction() as tx:
        tx.put(NOTE, Note("half done"))
        fail()


@pytest.mark.parametrize("handler", [store_and_fail, lambda _: "a string is not a reply"])
def test_a_handler_that_fails_gets_the_person_an_apology(world, install, take_bugs, handler):
    install(api.Feature(commands=[command(handler)], states=[NOTE]))
    reply = say(world, "/do")
    [bug] = take_bugs()
    assert f"Reference: {bug['reference']}" in reply.readable
    assert PRIVATE_WORDS not in str(bug)
    assert "half done" not in str(world.everything_stored())
    assert_the_rest_works(world)


@pytest.mark.parametrize(
    "parts",
    [
        {"cards": [api.Card(NOTE, fail)]},
        {"cards": [api.Card(NOTE, lambda *_: "a string is not a message")]},
        {"timers": [api.Timer(NOTE, fail)]},
        {"timers": [api.Timer(NOTE, lambda *_: fail)]},
    ],
    ids=["draw", "draw's result", "timer", "update"],
)
def test_background_work_that_keeps_failing_is_given_up_and_people_are_told(world, install, take_bugs, parts):
    install(api.Feature([adding(NOTE, due_in=1 if "timers" in parts else None)], states=[NOTE], **parts))
    event = world.events.message("/do")
    world.deliver(event)
    world.run(3)
    assert_the_rest_works(world, thread=thread_of(event))
    world.rest(horizon=api.DAY / 2, limit=api.HOUR)
    assert len([text for text in shown(world) if text.startswith("Something went wrong")]) == 1
    bugs = take_bugs()
    assert bugs
    assert PRIVATE_WORDS not in str(bugs)


def test_a_welcome_leaves_out_only_the_part_that_fails(world, install, take_bugs):
    install(api.Feature(welcome=fail), api.Feature(welcome=lambda _: [cards.paragraph("A kind word.")]))
    welcome = read(reply_to(world, world.events.added()))
    assert welcome.startswith("Hi!")
    assert "A kind word." in welcome
    assert len(take_bugs()) == 1


NOTES = api.Feature(
    commands=[adding(NOTE, due_in=60)],
    buttons=[api.CardButton("bump", NOTE, bump)],
    states=[NOTE],
    cards=[api.Card(NOTE, draw_note)],
    timers=[api.Timer(NOTE, lambda *_: lambda tx, record: tx.update(record.closed("Time is up.")))],
)


@pytest.fixture
def orphan(world, install):
    """The card of a feature that has since been removed, and whose timer is overdue."""
    install(NOTES)
    say(world, "/do left behind")
    [card] = world.answers
    install()
    restart(world)
    world.run(120)
    return card


def test_the_state_of_a_removed_feature_is_in_nobodys_way(world, orphan):
    earlier = len(world.chat.app_messages())
    world.deliver(world.events.click(orphan, "Bump"))
    assert "no longer works" in world.chat.app_messages()[earlier].readable
    assert "don't know that command" in world.deliver(world.events.message("/do"))
    world.ask(Script().say("Still here."), thread=orphan.thread)
    world.settle()
    assert orphan.readable == "left behind: 0"
    assert shown(world)[-1].startswith("Still here.")


def test_a_feature_that_is_put_back_finds_its_state_and_its_timer_runs(world, install, orphan):
    install(NOTES)
    restart(world)
    world.run_until(lambda: orphan.readable == "Time is up.", step=5, limit=api.HOUR)


def test_forget_deletes_the_state_of_a_removed_feature(world, orphan):
    world.deliver(world.events.message("/forget", thread=orphan.thread))
    click(world, world.chat.app_messages()[-1], "Delete")
    assert "left behind" not in str(world.everything_stored())
