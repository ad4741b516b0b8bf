"""What is too much, and how long things are kept."""

import pytest

from bridge.assistant import framing
from bridge.relay.turns import listener
from bridge.relay.waking import threads
from bridge.sandbox.assistant import Script
from bridge.sandbox.events import DM, SAM, SPACE, named_space, thread_of
from bridge.store.intake import MAX_PER_MINUTE, MAX_WAITING
from bridge.store.tables import metadata
from bridge.turn import answer
from tests.story import asked, flowing, labels, live, numbers, prose, upto, wait_for_text, writes

DAY = 86_400


def tables_naming(world, text):
    return [name for name in metadata.tables if text in repr(world.rows(f"SELECT * FROM {name}"))]


def much_later(world, seconds):
    world.process.kill()
    world.run(seconds)
    world.start()
    world.run(1)


def test_too_many_waiting_turns_are_refused_at_once(world):
    thread = thread_of(world.ask(Script().wait(10), "running"))
    replies = [world.deliver(world.events.message(f"m{n}", thread=thread)) for n in range(MAX_WAITING + 1)]
    assert ["didn't take this one" in reply for reply in replies] == [False] * MAX_WAITING + [True]
    world.settle()
    assert asked(world) == ["running", *(f"m{n}" for n in range(MAX_WAITING))]


def test_a_full_conversation_can_still_be_stopped(world):
    thread = thread_of(world.ask(flowing()))
    for _ in range(MAX_WAITING):
        world.deliver(world.events.message("more", thread=thread))
    wait_for_text(world)
    world.deliver(world.events.message("stop", thread=thread))
    world.run(1)
    assert world.assistant.turns[0].ending == "cancelled"


def test_too_many_turns_in_a_minute_are_refused_for_that_person_and_that_minute(world):
    for number in range(MAX_PER_MINUTE):
        assert world.deliver(world.events.message("Hello", space=named_space(f"S{number}"))) is None
    assert "in a minute" in world.deliver(world.events.message("refused"))
    assert world.deliver(world.events.message("another person", user=SAM)) is None
    world.run(61)
    world.answer_to(Script(), text="later")
    assert asked(world)[MAX_PER_MINUTE:] == ["another person", "later"]


def test_turns_beyond_a_processs_room_wait_in_the_store(world, monkeypatch):
    monkeypatch.setattr(threads, "MAX_JOBS", 1)
    world.ask(flowing(), "first")
    assert "will follow here" in world.deliver(world.events.dm("second"))
    world.settle()
    first, second = world.assistant.turns
    assert second.received >= first.ends


def test_an_oversize_event_ends_the_turn_and_keeps_the_text(world, monkeypatch):
    monkeypatch.setattr(framing, "EVENT_BYTES", 5000)
    [message] = world.answer_to(flowing(30, 3).tool("get_app", response={"a": "b" * 6000}).wait(60))
    assert numbers(message) == upto(30)
    assert "more data at once" in message.readable
    assert world.assistant.turns[0].ending == "cancelled"


def test_an_oversize_answer_is_cut_off_and_marked(world, either_path, monkeypatch):
    monkeypatch.setattr(answer, "MAX_CHARACTERS", len(prose(50)))
    last = world.answer_to(flowing(1000, 100))[-1]
    assert numbers(last) == upto(50)
    assert "too long" in last.readable
    assert "Retry" not in labels(last)
    assert (world.assistant.turns[0].ending, live(world)) == ("cancelled", [])


def test_a_turn_that_never_ends_is_given_up(world, monkeypatch):
    monkeypatch.setattr(listener, "TURN_SECONDS", 400)
    world.ask(Script().say("Working.").wait(DAY))
    world.settle(step=60)
    assert "Reference:" in world.answers[-1].readable
    assert (world.assistant.turns[0].ending, live(world)) == ("cancelled", [])


def test_turns_go_after_a_week_and_the_conversation_goes_on(world):
    thread = thread_of(world.ask(Script()))
    world.settle()
    much_later(world, 8 * DAY)
    assert tables_naming(world, SPACE["name"]) == ["sessions", "conversations", "spaces"]
    world.answer_to(Script(), thread=thread)
    assert len({turn.session for turn in world.assistant.turns}) == 1


def test_nothing_is_kept_longer_than_90_days(world):
    world.chat.fail_next("streams.create", 403)
    thread = thread_of(world.ask(Script().fail()))
    world.settle()
    much_later(world, 91 * DAY)
    assert [name for name in metadata.tables if world.rows(f"SELECT 1 FROM {name}")] == []
    world.answer_to(Script(), thread=thread)
    assert len({turn.session for turn in world.assistant.turns}) == 2


@pytest.mark.parametrize("where", ["here", "on another instance", "after a kill"])
def test_removal_cancels_the_spaces_turns_and_deletes_its_rows(world, either_format, where):
    thread = thread_of(world.ask(flowing(600, 60), "running"))
    world.deliver(world.events.message("waiting", thread=thread))
    wait_for_text(world)
    world.ask(Script().wait(20).say("Unharmed."), "elsewhere", space=DM)
    world.run(1)
    if where == "after a kill":
        world.process.kill()
    removed_at = world.now()
    world.deliver(world.events.removed(), to=world.process if where == "here" else world.start())
    world.settle()
    assert [(turn.message, turn.ending) for turn in world.assistant.turns] == [
        ("running", "cancelled"),
        ("elsewhere", "completed"),
    ]
    assert [c for c in writes(world.chat) if c.space == SPACE["name"] and c.time > removed_at + 0.2] == []
    assert set(tables_naming(world, SPACE["name"])) <= {"slots"}
    world.run(400)
    assert tables_naming(world, SPACE["name"]) == []


def test_an_app_that_is_added_back_starts_afresh(world):
    thread = thread_of(world.ask(flowing(600, 60)))
    wait_for_text(world)
    world.deliver(world.events.removed())
    world.deliver(world.events.added())
    assert world.answer_to(Script().say("Back."), thread=thread)[-1].readable.startswith(
        "Back.\n\nI can't see"
    )
    first, second = world.assistant.turns
    assert first.ending == "cancelled"
    assert first.session != second.session
