"""What `State` and `Transaction` promise."""

from dataclasses import dataclass

import pytest

from bridge import api
from bridge.api import Scope
from bridge.sandbox.events import SAM, SPACE, named_space, thread_of
from tests.api.parts import Console, Note, skip_time, texts
from tests.scenes import click, read, restart, say, sign_in

ELSEWHERE = named_space("Elsewhere")
STATES = {
    scope: api.State(f"note.{scope.name}", Note, scope, lifetime=api.HOUR)
    for scope in (Scope.CONVERSATION, Scope.SPACE, Scope.SHARED)
}
IN_SPACE = STATES[Scope.SPACE]
each_state = pytest.mark.parametrize("state", STATES.values(), ids=lambda state: state.name)


@pytest.fixture
def console(world, install):
    console = Console(world)
    install(api.Feature(commands=[console.command], states=list(STATES.values())))
    return console


@pytest.fixture
def thread(world, console):
    event = world.events.message("/help")
    world.chat.hear(event)
    return thread_of(event)


@pytest.mark.parametrize(
    ("scope", "found_from"),
    [
        (Scope.CONVERSATION, ["its thread"]),
        (Scope.SPACE, ["its thread", "another thread"]),
        (Scope.SHARED, ["its thread", "another thread", "another space"]),
    ],
)
def test_state_is_found_only_from_its_scope(console, thread, scope, found_from):
    state = STATES[scope]
    console(lambda tx: tx.put(state, Note("one")), thread=thread)
    places = {"its thread": {"thread": thread}, "another thread": {}, "another space": {"space": ELSEWHERE}}
    for read_it in (lambda tx: tx.get(state), lambda tx: tx.all(state)):
        found = [name for name, where in places.items() if console(read_it, user=SAM, **where)]
        assert found == found_from


def test_where_people_sign_in_each_has_their_own_conversation_state(world, console, thread):
    sign_in(world)
    sign_in(world, SAM)
    state = STATES[Scope.CONVERSATION]
    console(lambda tx: tx.put(state, Note("mine")), thread=thread)
    assert console(lambda tx: texts(tx.all(state)), thread=thread) == ["mine"]
    assert console(lambda tx: texts(tx.all(state)), thread=thread, user=SAM) == []


@each_state
def test_put_replaces_add_appends_and_delete_removes(world, console, thread, state):
    def do(work):
        world.run(1)
        return console(work, thread=thread)

    do(lambda tx: tx.put(state, Note("replaced")))
    do(lambda tx: tx.put(state, Note("put")))
    do(lambda tx: tx.put(state, Note("keyed"), key="k"))
    added = do(lambda tx: tx.add(state, Note("added")))
    do(lambda tx: tx.add(state, Note("added")))
    restart(world)
    assert texts(do(lambda tx: tx.all(state))) == ["put", "keyed", "added", "added"]
    assert do(lambda tx: tx.get(state, "k")).value == Note("keyed")

    do(lambda tx: tx.update(tx.find(state, added.id).with_value(Note("changed"))))
    do(lambda tx: tx.delete(tx.get(state)))
    do(lambda tx: tx.update(tx.get(state, "k").closed()))
    assert texts(do(lambda tx: tx.all(state))) == ["changed", "added"]
    assert do(lambda tx: [tx.get(state), tx.get(state, "k")]) == [None, None]
    assert "keyed" not in str(world.everything_stored())


def test_records_of_one_transaction_are_listed_in_the_order_in_which_they_were_added(console):
    words = list("abcdefgh")
    console(lambda tx: [tx.add(IN_SPACE, Note(word)) for word in words])
    assert texts(console(lambda tx: tx.all(IN_SPACE))) == words


@each_state
def test_state_is_gone_after_its_lifetime(world, console, thread, state):
    console(lambda tx: tx.put(state, Note("short-lived")), thread=thread)
    skip_time(world, api.HOUR - 60)
    assert texts(console(lambda tx: tx.all(state), thread=thread)) == ["short-lived"]
    world.run(60)
    assert console(lambda tx: tx.all(state), thread=thread) == []
    skip_time(world, api.HOUR)
    assert "short-lived" not in str(world.everything_stored())


def test_a_record_with_no_timer_expires_at_its_due_time(world, console):
    console(lambda tx: tx.put(IN_SPACE, Note("brief"), due_at=tx.now + 30))
    assert texts(console(lambda tx: tx.all(IN_SPACE))) == ["brief"]
    world.run(40)
    assert "brief" not in str(world.everything_stored())
    assert world.answers == []


def test_forget_and_removal_each_delete_their_own_scope(world, console, thread):
    def kept():
        return [
            state.scope for state in STATES.values() if f"of {state.name}" in str(world.everything_stored())
        ]

    console(lambda tx: [tx.put(state, Note(f"of {state.name}")) for state in STATES.values()], thread=thread)
    click(world, say(world, "/forget", thread=thread), "Delete")
    assert kept() == [Scope.SPACE, Scope.SHARED]
    world.deliver(world.events.removed(space=SPACE))
    assert kept() == [Scope.SHARED]


def test_a_refusal_rolls_back_the_whole_transaction(world, console):
    def change_and_refuse(tx):
        tx.put(IN_SPACE, Note("half"))
        tx.say("Done.")
        raise api.Refusal("Not today.", "a test")

    console(change_and_refuse)
    assert read(console.reply) == "Not today."
    assert console(lambda tx: tx.all(IN_SPACE)) == []
    assert world.answers == []


def test_a_state_that_its_feature_does_not_list_is_not_stored(world, console, take_bugs):
    console(lambda tx: tx.put(api.State("unlisted", Note), Note("stray")))
    assert len(take_bugs()) == 1
    assert "stray" not in str(world.everything_stored())


def test_a_reading_transaction_can_change_nothing(world, install, take_bugs):
    def write(interaction):
        with interaction.reading() as tx:
            tx.put(IN_SPACE, Note("stray"))

    install(api.Feature(commands=[api.Command(100, "/do", "Do it", write)], states=[IN_SPACE]))
    say(world, "/do")
    assert len(take_bugs()) == 1
    assert "stray" not in str(world.everything_stored())


def test_a_value_opens_after_its_shape_has_gained_and_lost_a_field(world, console, install):
    @dataclass(frozen=True)
    class LaterNote:
        text: str
        colour: str = "blue"

    console(lambda tx: tx.put(IN_SPACE, Note("old", 3)))
    later = api.State(IN_SPACE.name, LaterNote, Scope.SPACE)
    install(api.Feature(commands=[console.command], states=[later]))
    restart(world)
    assert console(lambda tx: tx.get(later)).value == LaterNote("old", "blue")
