"""Other people's recorded turns, played through the webhook as their INDEX.md describes."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import Plan
from bridge.sandbox.replaying.files import app_named_in, read_recording
from tests.scenes import PAT, converse, gate, read, remark, restart, saying
from tests.story import labels, live

pytestmark = pytest.mark.usefixtures("either_path", "either_format")


@pytest.fixture
def recorded(shared, world):
    def load(*names):
        turns = [read_recording(shared / "streams" / f"{name}.json") for name in names]
        world.settings["app"] = app_named_in([event for turn in turns for event in turn])
        return [Script.from_events(turn) for turn in turns]

    return load


def letters(text):
    return "".join(filter(str.isalnum, text))


def assert_shown_once(world, turn):
    """Tables are rearranged, so only the other lines are compared."""
    shown = letters("".join(message.readable for message in world.answers))
    lines = [letters(line) for line in turn.text.splitlines() if not line.startswith("|")]
    assert [line for line in lines if line not in shown] == []
    assert shown.count(max(lines, key=len)) == 1
    assert live(world) == []


@pytest.mark.parametrize("crash", ["never", "before the click", "during the answer"])
def test_a_change_is_approved(world, recorded, crash):
    asking, confirming = recorded("card_gate", "card_confirm")
    card = gate(world, asking)
    assert "no details" in read(card)
    assert not saying(world, "Updated the app") + saying(world, "Reference:")
    world.assistant.queue(confirming)
    if crash == "before the click":
        restart(world)
    world.deliver(world.events.click(card, "Approve", user=PAT))
    if crash == "during the answer":
        world.run(10)
        restart(world)
    world.rest()
    assert [(answer.kind, answer.stale) for answer in world.assistant.answers] == [("approved", False)]
    assert card.readable == "Approved by Pat Example. “Update the app”"
    assert labels(card) == []
    assert_shown_once(world, world.assistant.turns[1])
    world.rest(horizon=400)
    [report] = saying(world, "tools reported\nUpdated the app")
    assert report.thread == card.thread


@pytest.mark.parametrize("crash", ["never", "while polling", "during the result"])
def test_an_evaluation_runs_and_its_result_follows(world, recorded, crash):
    pending, result = recorded("lro_pending", "lro_resume")
    calls = [beat.what["toolCall"]["id"] for beat in pending.beats if "toolCall" in beat.what]
    pending.plans = dict.fromkeys(calls, Plan(seconds=30, passed=0))
    thread = converse(world, pending)
    [progress] = saying(world, "The result will follow here.")
    world.assistant.queue(result)
    if crash == "while polling":
        restart(world)
    elif crash == "during the result":
        world.run_until(lambda: world.assistant.reports, step=0.5)
        world.run(29)
        restart(world)
    world.rest()
    assert [report.event["status"] for report in world.assistant.reports] == ["SUCCEEDED"]
    assert remark(progress) == "The evaluation has finished: 0 of 5 passed."
    assert_shown_once(world, world.assistant.turns[1])
    assert len(saying(world, "████████████")) == 1
    assert {message.thread for message in world.answers} == {thread}
