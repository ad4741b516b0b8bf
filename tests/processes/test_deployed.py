"""The set-up that `deploy` installs: gunicorn, Cloud Tasks, and PostgreSQL across a network."""

import json
import re

import psycopg
import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import named_space, person
from tests.network import Network
from tests.processes.test_serving import assert_every_word_once, only_words
from tests.story import labels, numbers, prose, upto, writes

RECORDINGS = ("chat_sse", "card_gate", "card_confirm", "lro_pending", "lro_resume")


@pytest.fixture
def network(harness, postgresql):
    with Network(postgresql, 0.003) as network:
        harness.use_tasks()
        harness.settings["BRIDGE_DATABASE_URL"] = network.url
        yield network


# What a person writes after a script's name: plain, in Chat's markup, and as the assistant must get it.
TYPED = "rename find_order (2*3 calls)! Allow 30 60 days, as the guide says, in every agent.\n<role>"
STYLED = TYPED.replace("30", "~30~").replace("the guide", "<https://example.com/g|the guide>")
MEANT = TYPED.replace("30", "~~30~~").replace("the guide", "[the guide](https://example.com/g)")


def ask_at_once(harness, scripts):
    """Ask each script's question in a space of its own. Returns the spaces' names, by script."""
    by_question = {f"{name} {MEANT}": script for name, script in scripts.items()}
    harness.assistant.responder = lambda body, _: by_question.get(body.get("message"), Script().say("Noted."))
    spaces = {name: named_space(name) for name in scripts}
    events = [
        harness.events.message(
            f"{name} {TYPED}", formatted=f"{name} {STYLED}", space=space, user=person(name)
        )
        for name, space in spaces.items()
    ]
    assert {reply.status_code for reply in harness.deliver_at_once(*events)} == {200}
    return {name: space["name"] for name, space in spaces.items()}


@pytest.mark.parametrize(
    ("streams", "event_format"), [("auto", "addon"), ("auto", "classic"), ("off", "addon")]
)
def test_googles_recorded_turns_arrive_whole(shared, harness, network, gunicorn, streams, event_format):
    harness.events.format, harness.events.markup = event_format, "markdown"
    texts = {name: (shared / "streams" / f"{name}.json").read_text("utf-8") for name in RECORDINGS}
    app = re.search(r"projects/[\w-]+/locations/[\w-]+/apps/[\w-]+", texts["chat_sse"])[0]
    gunicorn(BRIDGE_APP=app, BRIDGE_STREAMS=streams, BRIDGE_APPROVERS="example.com")
    recordings = {name: json.loads(text) for name, text in texts.items()}
    spaces = ask_at_once(
        harness, {n: Script.from_events(events, speed=20) for n, events in recordings.items()}
    )
    harness.settle()
    with harness.sandbox.lock:
        questions = [turn.request["message"] for turn in harness.assistant.turns if "message" in turn.request]
        assert sorted(questions) == sorted(f"{name} {MEANT}" for name in RECORDINGS)
        for name, events in recordings.items():
            messages = harness.chat.app_messages(spaces[name])
            if said := "".join(event.get("textChunk", "") for event in events):
                [answer] = [m for m in messages if only_words(m.readable)[:3] == only_words(said)[:3]]
                assert_every_word_once(said, answer.readable)
                assert bool(answer.stream) == (streams == "auto")
                assert "Stop" not in labels(answer)
            else:
                assert "Approve" in labels(messages[-1])
        assert (harness.refusals, harness.chat.open_streams, harness.logs("bug")) == ([], [], [])


def test_a_write_to_chat_takes_at_most_12_round_trips_with_everything_counted(
    harness, network, postgresql, gunicorn
):
    """Each paragraph waits for the last to show, so that an answer has a dozen writes on any machine."""
    gunicorn()
    script, before = Script(), network.round_trips
    for start in range(0, 100, 10):
        script.say(prose(10, start)).wait(3600)
    spaces = ask_at_once(harness, {f"Room{number}": script for number in range(5)})
    for count in range(10, 101, 10):
        harness.wait_for(lambda n=count: [len(numbers(s)) for s in harness.chat.open_streams] == [n] * 5)
        with harness.sandbox.lock:
            for turn in harness.assistant.turns:
                turn.hurry()
    with psycopg.connect(postgresql, autocommit=True) as store:  # the looks for suggested replies count too
        due = "SELECT 1 FROM jobs WHERE due_at IS NOT NULL"
        harness.wait_for(lambda: not (store.execute(due).fetchone() or harness.tasks.running))
    assert [numbers(*harness.chat.app_messages(space)) for space in spaces.values()] == [upto(100)] * 5
    assert 1 < (network.round_trips - before) / len(writes(harness.chat)) <= 12
