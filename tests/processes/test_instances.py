"""Real processes that are killed, replaced and run side by side on one database."""

import sqlite3
from contextlib import closing

from bridge.sandbox.assistant import Script
from tests.story import assert_whole, flowing, numbers, prose, upto


def start_answering(harness, bridge, script):
    harness.assistant.queue(script)
    harness.deliver(harness.events.message("Hello"), to=bridge)
    return harness.wait_for(lambda: next((s for s in harness.chat.open_streams if s.text), None))


def assert_one_whole_answer(harness, count):
    harness.settle()
    harness.answers = [message for message in harness.chat.app_messages() if not message.private_viewer]
    assert_whole(harness, count)
    assert harness.refusals == []


def paused(seconds=7):
    return Script().say(prose(20)).wait(seconds).say(prose(20, 20))


def test_after_kill_9_a_restarted_process_finishes_the_answer(harness):
    start_answering(harness, harness.bridge, paused())
    harness.bridge.restart()
    assert_one_whole_answer(harness, 40)
    assert harness.logs("turn_resumed")


def test_after_kill_9_a_second_instance_finishes_the_answer(harness):
    first, second = harness.start_bridge(), harness.start_bridge()
    start_answering(harness, first, paused())
    owner, other = (
        (first, second) if any(line["event"] == "turn_started" for line in first.logs) else (second, first)
    )
    owner.kill()
    assert_one_whole_answer(harness, 40)
    assert "turn_ended" in [line["event"] for line in other.logs]


def test_two_instances_run_one_event_once_and_either_can_stop_it(harness):
    bridges, event = [harness.start_bridge(), harness.start_bridge()], harness.events.message("Hello")
    harness.assistant.queue(flowing(5000, 100))
    assert [reply.status_code for reply in harness.deliver_at_once(event, event, event, event)] == [200] * 4
    stream = harness.wait_for(lambda: next((s for s in harness.chat.open_streams if s.text), None))
    [idle] = [b for b in bridges if "turn_started" not in [line["event"] for line in b.logs]]
    harness.deliver(harness.events.stop(stream), to=idle)
    harness.settle()
    [turn], [message] = harness.assistant.turns, harness.chat.app_messages()
    assert turn.cancel_hit is True
    assert message.readable.endswith("Stopped.")
    assert (numbers(message), harness.refusals) == (upto(len(numbers(message))), [])


def test_sigterm_hands_the_lease_back_and_a_successor_finishes(harness):
    bridge = harness.bridge
    start_answering(harness, bridge, paused(3))
    assert bridge.terminate() == 0
    with closing(sqlite3.connect(harness.database)) as database:
        assert database.execute("SELECT lease_until FROM jobs").fetchall() == [(0,)]
    bridge.start()
    assert_one_whole_answer(harness, 40)
    assert harness.assistant.cancels == []
